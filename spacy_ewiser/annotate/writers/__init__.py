"""Annotated docs for people and for programs."""
