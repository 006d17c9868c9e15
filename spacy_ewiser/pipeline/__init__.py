"""The spaCy side: the component, its extensions, and moving between docs and words."""
