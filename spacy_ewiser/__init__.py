"""Word sense disambiguation for spaCy: `nlp.add_pipe("ewiser")`."""

from . import registry
from .errors import EwiserError
from .formats.html import render
from .inventory.synset import Synset

__all__ = ["EwiserError", "Synset", "registry", "render"]
