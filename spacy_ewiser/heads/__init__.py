"""The small networks on top of the encoder: senses, tags and multiwords."""
