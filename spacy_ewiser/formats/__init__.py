"""Writing annotated docs for people and for programs."""
