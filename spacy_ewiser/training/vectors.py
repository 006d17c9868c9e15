"""Encode each corpus once, into shards that a killed run picks up from."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import torch
from spacy.tokens import Doc

from ..encoders.checkpoint import EncoderSpec, pinned
from ..encoders.encoder import Encoder, TrainingEncoder
from ..pipeline import records
from ..pipeline.docs import on_words, select
from ..text.words import Words
from ..util.files import replacing
from ..util.ragged import in_batches
from ..wsd.reading import Reading

_SHARD_WORDS = 50_000

Labelled = tuple[Words, list[Reading]]
Encoded = tuple[Words, list[Reading], np.ndarray]


def has_fast_bfloat16(device: str) -> bool:
    if device != "cpu":
        return device.startswith("cuda") and torch.cuda.is_bf16_supported()
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


def open_encoder(spec: EncoderSpec, precision: str, device: str) -> Encoder:
    if precision == "bfloat16" and not has_fast_bfloat16(device):
        precision = "float32"
    return TrainingEncoder(pinned(spec), precision, device)


def encode_docs(
    docs: Iterable[Doc], encoder: Encoder, cache: Path | None = None, pooled: bool = False
) -> Iterator[Encoded]:
    """Each doc's words, labels and float16 vectors: one a word, or their mean if `pooled`."""
    recipe = repr((encoder.spec, encoder.precision, pooled)) + " apart" * encoder.spec.apart
    recipe = hashlib.sha256(recipe.encode()).hexdigest()
    for shard in in_batches(map(_labelled, docs), lambda text: len(text[0]), _SHARD_WORDS):
        texts = [words for words, _ in shard]
        # Named by content, so that a change of labels alone encodes nothing.
        content = repr([(w.forms, w.spaces, w.sentence_ends) for w in texts])
        name = f"{recipe[:12]}/{hashlib.sha256(content.encode()).hexdigest()[:20]}.npy"
        if cache and (cache / name).exists():
            table = np.asarray(np.load(cache / name, mmap_mode="r"))
        else:
            tables = [t.mean(0, keepdims=True) if pooled else t for t in encoder.encode(texts)]
            table = np.concatenate(tables, dtype=np.float16)
            if cache:
                with replacing(cache / name) as scratch, scratch.open("wb") as out:
                    np.save(out, table)
        start = 0
        for words, labels in shard:
            end = start + (1 if pooled else len(words))
            yield words, labels, table[start:end]
            start = end


def _labelled(doc: Doc) -> Labelled:
    words, positions, _ = select(doc)
    return words, on_words(records.read_all(doc), positions)
