"""Words to vectors: split into pieces, pack sentences into windows, average a word's pieces."""

import threading
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import tee
from typing import NamedTuple

import joblib
import numpy as np
import torch
from tokenizers import Tokenizer

from ..text.casing import recased
from ..text.words import Words, pack
from ..util.ragged import mean_rows, ranges, starts_of
from ..util.torch_state import own_state
from . import cache
from .backends import OnnxBackend, TorchBackend, Window
from .checkpoint import keep_files, load_checkpoint
from .protocol import ENCODERS, TRANSFORMER, EncoderOptions, EncoderSpec

_loading = threading.Lock()


class Layout(NamedTuple):
    windows: list[Window]
    first_pieces: np.ndarray  # of each word, counted without the windows' special pieces
    end_pieces: np.ndarray


@ENCODERS.register(TRANSFORMER)
class TransformerEncoder:
    """It loads on first use."""

    def __init__(self, spec: EncoderSpec, options: EncoderOptions | None = None) -> None:
        self.spec, self.options = spec, options or EncoderOptions()
        self._loaded: tuple[Tokenizer, OnnxBackend | TorchBackend] | None = None

    def load(self) -> tuple[Tokenizer, OnnxBackend | TorchBackend]:
        if self._loaded is None:
            with _loading, own_state(pool=True):
                self._loaded = self._loaded or self._open()
        return self._loaded

    def _open(self) -> tuple[Tokenizer, OnnxBackend | TorchBackend]:
        backend: OnnxBackend | TorchBackend
        keep_files(self.spec, self.options.files)
        wants_onnx = self.options.precision == "int8" and self.options.device == "cpu"
        if wants_onnx and (folder := cache.converted(self.spec)):
            tokenizer = Tokenizer.from_file(str(folder / cache.TOKENIZER_FILE))
            # joblib knows affinity masks and container quotas.
            threads = self.options.threads or joblib.cpu_count()
            backend = OnnxBackend(folder / cache.GRAPH_FILE, threads)
        else:
            module, tokenizer = load_checkpoint(self.spec)
            dtype = torch.bfloat16 if self.options.precision == "bfloat16" else torch.float32
            backend = TorchBackend(
                module.to(self.options.device, dtype), self.spec.layers, self.spec.apart
            )
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # "<mask>" in a user's text is text
        return tokenizer, backend

    def layout(self, words: Words) -> Layout:
        tokenizer, _ = self.load()
        forms = recased(words)
        spaced = [form + " " * space for form, space in zip(forms, words.spaces, strict=True)]
        # With a space before it, the first word is split like any other.
        encoding = tokenizer.encode(" " + "".join(spaced).rstrip())
        opening, *pieces, closing = encoding.ids
        lead = self._lead
        offsets = np.array(encoding.offsets[1:-1], dtype=np.int64).reshape(-1, 2)
        starts = starts_of(list(map(len, spaced)))[:-1] + 1
        first_pieces = np.searchsorted(offsets[:, 1], starts, side="right")
        end_pieces = np.searchsorted(offsets[:, 0], starts + list(map(len, forms)))
        cuts = [
            *end_pieces[np.array(words.sentence_ends[:-1], dtype=int) - 1].tolist(),
            len(pieces),
        ]
        runs = pack(cuts, self.spec.window - 2 - len(lead)) or [(0, 0)]
        windows = [[opening, *lead, *pieces[a:b], closing] for a, b in runs]
        return Layout(windows, first_pieces, end_pieces)

    @cached_property
    def _lead(self) -> list[int]:
        return self.load()[0].encode(self.spec.lead, add_special_tokens=False).ids

    def encode(self, texts: Iterable[Words]) -> Iterator[np.ndarray]:
        """A words-by-width float32 array for each text. Later texts are encoded meanwhile."""
        _, backend = self.load()
        skipped = 1 + len(self._lead)
        ahead, layouts = tee(map(self.layout, texts))
        states = backend.map(window for layout in ahead for window in layout.windows)
        for windows, first, end in layouts:
            table = np.concatenate([next(states)[skipped:-1] for _ in windows])
            end = np.maximum(first, end)
            yield mean_rows(table, ranges(first, end), end - first)
