"""A config's corpora as vectors and rows: encoded on first need, then read from the cache."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial, reduce
from pathlib import Path
from typing import Any

import numpy as np
import torch
from spacy.tokens import Doc
from thinc.api import Config, get_torch_default_device

from ..encoders.checkpoint import EncoderSpec, pinned
from ..encoders.encoder import Encoder
from ..heads.rows import Rows
from ..inventory.index import INDEX_FILE, Index
from ..inventory.lexicon import Lexicon
from ..inventory.multiwords import MultiwordFinder
from ..util.errors import SettingError
from ..wsd.bundle import with_tuples
from ..wsd.rows import judged_match_rows, sense_rows, tag_rows, unit_vectors
from .convert import read_docs
from .vectors import Encoded, encode_docs, open_encoder

DEFINITIONS, SUMMARIES = "definitions", "summaries"  # a doc a synset, in the index's order


class Data:
    """With `model.cached_layers`, those layers are kept side by side, so that recipes on any of
    them share one encoding. A recipe's own layers are summed when it asks for them.
    """

    def __init__(self, config: Config, corpus: Path, cache: Path) -> None:
        self.config, self.corpus, self.cache = config, corpus, cache
        self.device = str(get_torch_default_device())
        self.index = Index.from_bytes((corpus / INDEX_FILE).read_bytes())
        self.finder = MultiwordFinder(Lexicon(self.index))
        self.layers = tuple(config["encoder"]["layers"])
        self._rows: dict[tuple[str, str], Rows] = {}
        self.kept: dict[str, Any] = {}  # what others have worked out from these layers

    def serves(self, config: Config) -> bool:
        return _needs(config) == _needs(self.config)

    def use_layers(self, layers: Sequence[int]) -> None:
        if tuple(layers) != self.layers:
            self.layers, self.kept = tuple(layers), {}

    @cached_property
    def encoder(self) -> Encoder:
        section, precision, _ = _needs(self.config)
        return self._open(section, precision)

    @property
    def spec(self) -> EncoderSpec:
        """Of the encoder that a model of these layers needs."""
        spec = self.encoder.spec
        return (
            pinned(replace(spec, layers=self.layers, apart=False, fingerprint="", checksum=""))
            if spec.apart
            else spec
        )

    def narrowed(self, table: np.ndarray) -> np.ndarray:
        """From the cached layers to the recipe's. A context's last column stays."""
        cached = self.encoder.spec.layers
        if not self.encoder.spec.apart:
            return table
        if not set(self.layers) <= set(cached):
            raise SettingError(f"`model.cached_layers` lacks some of {list(self.layers)}.")
        width = table.shape[-1] // len(cached)
        starts = (cached.index(layer) * width for layer in self.layers)
        total = reduce(torch.add, (torch.tensor(table[..., s : s + width]) for s in starts))
        return np.concatenate([total.numpy(), table[..., len(cached) * width :]], axis=-1)

    def _open(self, section: dict, precision: str) -> Encoder:
        return open_encoder(EncoderSpec(**with_tuples(section)), precision, self.device)

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256()
        for path in sorted(self.corpus.iterdir()):
            digest.update(path.read_bytes())
        return digest.hexdigest()

    def encode(self, docs: Iterable[Doc]) -> Iterator[Encoded]:
        """Not `narrowed`."""
        return encode_docs(docs, self.encoder, self.cache)

    def texts(self, name: str) -> Iterator[Encoded]:
        return self.encode(read_docs(self.corpus / f"{name}.spacy"))

    def rows(self, head: str, names: Sequence[str]) -> Rows:
        self._rows = {key: rows for key, rows in self._rows.items() if key[0] == head}
        for name in names:
            if (head, name) not in self._rows:
                self._rows[head, name] = self._corpus_rows(head, name)
        parts = [self._rows[head, name].with_tables(self.narrowed) for name in names]
        return type(parts[0]).concatenate(parts)

    def _corpus_rows(self, head: str, name: str) -> Rows:
        lexicon, counted = self.finder.lexicon, name in self.config["prior"]["corpora"]
        prior = float(counted or name in self.config["training"]["senses"]["calibration"])
        builders: dict[str, Callable[..., Rows]] = {
            "tagger": tag_rows,
            "senses": partial(sense_rows, lexicon, prior=prior, counted=counted),
            "judge": partial(judged_match_rows, self.finder),
        }
        texts = self.texts(name)
        parts = [builders[head](words, v, labels) for words, labels, v in texts if labels]
        return type(parts[0]).concatenate(parts)

    @property
    def definition_view(self) -> np.ndarray:
        return self.narrowed(self._definitions)

    @cached_property
    def _definitions(self) -> np.ndarray:
        return np.stack([definition_vector(text) for text in self.texts(DEFINITIONS)])

    @cached_property
    def sentence_encoder(self) -> Encoder:
        return self._open(self.config["synsets"]["sentence_encoder"], "bfloat16")

    @cached_property
    def sentence_view(self) -> np.ndarray:
        docs = read_docs(self.corpus / f"{SUMMARIES}.spacy")
        texts = encode_docs(docs, self.sentence_encoder, self.cache, pooled=True)
        return np.concatenate([vectors for _, _, vectors in texts])


def _needs(config: Config) -> tuple[dict, str, list[str]]:
    """All that a config's cached rows depend on."""
    section = dict(config["encoder"])
    if cached := config["model"].get("cached_layers"):
        section.update(layers=cached, apart=True)
    return section, config["model"]["precision"], config["prior"]["corpora"]


def definition_vector(definition: Encoded) -> np.ndarray:
    """Halfway between the vector of the lemma and the mean of all the words."""
    words, labels, vectors = definition
    everything = range(len(words))
    units = [labels[0].tokens if labels else everything, everything]
    return unit_vectors(vectors, units).mean(axis=0, dtype=np.float32)
