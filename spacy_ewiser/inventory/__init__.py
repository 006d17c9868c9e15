"""Synsets and their lemmas: the index, look-up of words and multiwords, and the `Synset` value."""

from . import wordnet  # noqa: F401  (it registers itself)
