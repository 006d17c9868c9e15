"""What an encoder is, and how a model names one."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from ..text.words import Words
from ..util.parts import Parts

TRANSFORMER = "transformer"


@dataclass(frozen=True)
class EncoderSpec:
    """Which vectors a model was trained on."""

    name: str  # on the hub, or a folder
    layers: tuple[int, ...]  # to sum; 0 is the embeddings
    window: int  # pieces
    fingerprint: str = ""  # of samples of the weights; empty to accept any
    lead: str = ""  # text to put before each window, since some encoders blur its first word
    apart: bool = False  # the layers side by side, and not summed
    checksum: str = ""  # of all weights and pieces; empty to accept any
    revision: str = ""  # the hub's commit; empty for its latest
    kind: str = TRANSFORMER  # its name in `ENCODERS`

    @property
    def depth(self) -> int:
        return max(self.layers)


@dataclass(frozen=True)
class EncoderOptions:
    """How to run it."""

    precision: str = "int8"  # or float32 or bfloat16; int8 is for the CPU only
    device: str = "cpu"
    threads: int | None = None
    files: Mapping[str, bytes] = field(default_factory=dict)  # that the model carries for it


class Encoder(Protocol):
    spec: EncoderSpec

    def encode(self, texts: Iterable[Words]) -> Iterator[np.ndarray]:
        """A words-by-width float32 array for each text, whatever the other texts are."""


ENCODERS: Parts[Callable[[EncoderSpec, EncoderOptions], Encoder]] = Parts("encoder")


def open_encoder(spec: EncoderSpec, options: EncoderOptions | None = None) -> Encoder:
    return ENCODERS[spec.kind](spec, options or EncoderOptions())
