"""Word sense disambiguation for spaCy: `nlp.add_pipe("ewiser")`."""

from . import registry
from .annotate.writers.html import render
from .annotate.writers.plain import to_json
from .inventory.synset import Synset
from .util.errors import EwiserError

__all__ = ["EwiserError", "Synset", "registry", "render", "to_json"]
