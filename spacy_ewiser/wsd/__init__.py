"""The path from words to senses, and the model on disk. It knows nothing of spaCy."""
