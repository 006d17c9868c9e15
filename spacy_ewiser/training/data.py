"""A recipe's corpora as vectors and rows: encoded on first need, then read from the cache."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial, reduce
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from spacy.tokens import Doc
from thinc.api import get_torch_default_device

from ..encoders.checkpoint import pinned
from ..encoders.protocol import EncoderSpec
from ..heads.rows import Rows
from ..inventory.index import INDEX_FILE, Index
from ..inventory.protocol import INVENTORIES
from ..util.errors import CorpusError
from ..wsd.labelled_rows import ROW_BUILDERS, sense_rows
from ..wsd.rows import unit_vectors
from .convert import read_docs
from .mapped import mapped_rows
from .recipe import Recipe
from .vectors import CachedEncoder, Encoded

DEFINITIONS, SUMMARIES = "definitions", "summaries"  # a doc a synset, in the index's order
_BLOCK = 8192  # rows


class Data:
    """With `model.cached_layers`, those layers are kept side by side, so that recipes on any of
    them share one encoding. A recipe's own layers are summed when it asks for them.
    """

    def __init__(self, recipe: Recipe, corpus: Path, cache: Path) -> None:
        self.recipe, self.corpus, self.cache = recipe, corpus, cache
        self.device = str(get_torch_default_device())
        self.index = Index.from_bytes((corpus / INDEX_FILE).read_bytes())
        model = recipe.model
        self.inventory = INVENTORIES[model.inventory](self.index, model.languages[0], None)
        self.layers = recipe.encoder.layers
        self._rows: dict[tuple[str, str], Rows] = {}
        self.kept: dict[str, Any] = {}  # what others have worked out from these layers

    def serves(self, recipe: Recipe) -> bool:
        return _needs(recipe) == _needs(self.recipe)

    def use_layers(self, layers: tuple[int, ...]) -> None:
        if layers != self.layers:
            self.layers, self.kept = layers, {}

    @cached_property
    def encoder(self) -> CachedEncoder:
        spec, precision, _ = _needs(self.recipe)
        return CachedEncoder(spec, precision, self.device, self.cache)

    @property
    def spec(self) -> EncoderSpec:
        """Of the encoder that a model of these layers needs."""
        spec = self.encoder.spec
        return pinned(replace(self.recipe.encoder, layers=self.layers)) if spec.apart else spec

    def narrowed(self, table: np.ndarray) -> np.ndarray:
        """From the cached layers to the recipe's. A context's last column stays."""
        cached = self.encoder.spec.layers
        if not self.encoder.spec.apart:
            return table
        width = table.shape[-1] // len(cached)
        starts = (cached.index(layer) * width for layer in self.layers)
        total = reduce(torch.add, (torch.tensor(table[..., s : s + width]) for s in starts))
        return np.concatenate([total.numpy(), table[..., len(cached) * width :]], axis=-1)

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256()
        for path in sorted(self.corpus.iterdir()):
            digest.update(path.read_bytes())
        return digest.hexdigest()

    def docs(self, name: str) -> Iterable[Doc]:
        return read_docs(self.corpus / f"{name}.spacy")

    def texts(self, name: str) -> Iterator[Encoded]:
        """Not `narrowed`."""
        return self.encoder.read(self.docs(name))

    def rows(self, head: str, names: Sequence[str]) -> Rows:
        self._rows = {key: rows for key, rows in self._rows.items() if key[0] == head}
        for name in names:
            if (head, name) not in self._rows:
                self._rows[head, name] = mapped_rows(self._rows_by_text(head, name), self.cache)
        parts = (self._rows[head, name] for name in names)
        blocks = (
            rows[block].with_tables(self.narrowed)
            for rows in parts
            for block in np.array_split(np.arange(len(rows)), len(rows) // _BLOCK + 1)
        )
        return mapped_rows(blocks, self.cache)

    def _rows_by_text(self, head: str, name: str) -> Iterator[Rows]:
        build, counted = ROW_BUILDERS[head], name in self.recipe.prior.corpora
        if build is sense_rows:
            prior = float(counted or name in self.recipe.training.senses.calibration)
            build = partial(sense_rows, prior=prior, counted=counted)
        labelled = (text for text in self.texts(name) if text.labels)
        if (first := next(labelled, None)) is None:
            raise CorpusError(f"The corpus {name} has no label.")
        for words, labels, vectors in chain([first], labelled):
            yield build(self.inventory, words, vectors, labels)

    @property
    def definition_view(self) -> np.ndarray:
        return self.narrowed(self._definitions)

    @cached_property
    def _definitions(self) -> np.ndarray:
        vectors = (Rows(definition_vector(text)[None]) for text in self.texts(DEFINITIONS))
        return mapped_rows(vectors, self.cache).vectors

    @cached_property
    def sentence_encoder(self) -> CachedEncoder:
        spec = self.recipe.synsets.sentence_encoder
        assert spec
        return CachedEncoder(spec, "bfloat16", self.device, self.cache)

    @cached_property
    def sentence_view(self) -> np.ndarray:
        texts = self.sentence_encoder.read(self.docs(SUMMARIES), pooled=True)
        return np.concatenate([text.vectors for text in texts])


def _needs(recipe: Recipe) -> tuple[EncoderSpec, str, tuple[str, ...]]:
    """All that a recipe's cached rows depend on."""
    spec = recipe.encoder
    if cached := recipe.model.cached_layers:
        spec = replace(spec, layers=cached, apart=True)
    return spec, recipe.model.precision, recipe.prior.corpora


def definition_vector(definition: Encoded) -> np.ndarray:
    """Halfway between the vector of the lemma and the mean of all the words."""
    words, labels, vectors = definition
    everything = range(len(words))
    units = [labels[0].tokens if labels else everything, everything]
    return unit_vectors(vectors, units).mean(axis=0, dtype=np.float32)
