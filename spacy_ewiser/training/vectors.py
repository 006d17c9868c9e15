"""Labelled docs as vectors. A corpus is encoded once, into shards that a killed run picks up."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from spacy.tokens import Doc

from ..encoders.checkpoint import pinned
from ..encoders.protocol import Encoder, EncoderOptions, EncoderSpec, open_encoder
from ..pipeline import records
from ..pipeline.docs import on_words, select
from ..text.words import Words
from ..util.files import replacing
from ..util.ragged import in_batches
from ..wsd.reading import Reading

_SHARD_WORDS = 50_000


class Encoded(NamedTuple):
    words: Words
    labels: list[Reading]
    vectors: np.ndarray  # float16: one a word, or their mean if they were pooled


def has_fast_bfloat16(device: str) -> bool:
    if device != "cpu":
        return device.startswith("cuda") and torch.cuda.is_bf16_supported()
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


def encode_docs(docs: Iterable[Doc], encoder: Encoder, pooled: bool = False) -> Iterator[Encoded]:
    return _by_shard(docs, lambda texts: _table(encoder, texts, pooled), pooled)


class CachedEncoder:
    def __init__(self, spec: EncoderSpec, precision: str, device: str, cache: Path) -> None:
        if precision == "bfloat16" and not has_fast_bfloat16(device):
            precision = "float32"
        self.spec, self._precision, self._cache = pinned(spec), precision, cache
        self._encoder = open_encoder(self.spec, EncoderOptions(precision, device))

    def folder(self, pooled: bool) -> Path:
        return self._cache / _digest((self.spec, self._precision, pooled))[:12]

    def read(self, docs: Iterable[Doc], pooled: bool = False) -> Iterator[Encoded]:
        def table_of(texts: list[Words]) -> np.ndarray:
            # Named by content, so that a change of labels alone encodes nothing.
            name = _digest([(w.forms, w.spaces, w.sentence_ends) for w in texts])[:20]
            if not (file := self.folder(pooled) / f"{name}.npy").exists():
                with replacing(file) as scratch, scratch.open("wb") as out:
                    np.save(out, _table(self._encoder, texts, pooled))
            return np.asarray(np.load(file, mmap_mode="r"))

        return _by_shard(docs, table_of, pooled)


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()


def _table(encoder: Encoder, texts: list[Words], pooled: bool) -> np.ndarray:
    tables = (t.mean(0, keepdims=True) if pooled else t for t in encoder.encode(texts))
    return np.concatenate([table.astype(np.float16) for table in tables])


def _by_shard(
    docs: Iterable[Doc], table_of: Callable[[list[Words]], np.ndarray], pooled: bool
) -> Iterator[Encoded]:
    for shard in in_batches(map(_labelled, docs), lambda text: len(text[0]), _SHARD_WORDS):
        table, start = table_of([words for words, _ in shard]), 0
        for words, labels in shard:
            end = start + (1 if pooled else len(words))
            yield Encoded(words, labels, table[start:end])
            start = end


def _labelled(doc: Doc) -> tuple[Words, list[Reading]]:
    words, positions, _ = select(doc)
    return words, on_words(records.read_all(doc), positions)
