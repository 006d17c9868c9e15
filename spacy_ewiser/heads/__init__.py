"""The small networks on top of the encoder: senses, tags and multiwords."""

from . import networks  # noqa: F401  (these register themselves)
from .lmms import networks as _lmms  # noqa: F401
