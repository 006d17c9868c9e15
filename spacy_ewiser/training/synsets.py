"""The first `O`, by the `source` in a config's `synsets` section."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np
import torch
from torch import Tensor

from ..embeddings.imported import import_vectors
from ..embeddings.propagation import pooled, propagated
from ..embeddings.views import Space, fact_views
from ..heads.lmms.lasso import Coder, learn_atoms
from ..heads.lmms.pmi import positive_pmi, summed_codes
from ..heads.rows import RIGHT, SenseRows
from ..heads.structured import quantise
from ..inventory.protocol import SENSE
from ..util.errors import SettingError
from ..wsd.bundle import Bundle
from ..wsd.manifest import model_folder
from .data import Data
from .recipe import Recipe, Synsets

_BLOCK = 8192


class FirstSynsets(NamedTuple):
    vectors: Tensor
    scales: Tensor
    column_scales: Tensor
    space: Space | None = None  # the map that made them, if a new sense could go through it too
    network: Mapping[str, Tensor] = {}  # the weights of the sense head that go with them


class Scaling(NamedTuple):
    """What the heads do to an encoder's vector first."""

    mean: np.ndarray
    deviation: np.ndarray


def first_synsets(data: Data, recipe: Recipe, scaling: Scaling) -> FirstSynsets:
    corpora = recipe.synsets.corpora or recipe.prior.corpora
    settings = recipe.synsets.model_copy(update={"corpora": corpora})
    return _SOURCES[settings.source](data, settings, scaling)


def _quantised(vectors: np.ndarray, settings: Synsets) -> FirstSynsets:
    columns = vectors.std(0) + 1e-9
    return FirstSynsets(*quantise(vectors / columns, settings.bits), torch.from_numpy(columns))


def _random(data: Data, settings: Synsets, scaling: Scaling) -> FirstSynsets:
    """As torch starts a linear layer."""
    width = settings.width
    return _quantised((torch.rand(len(data.index), width).numpy() * 2 - 1) / width**0.5, settings)


def _files(data: Data, settings: Synsets, scaling: Scaling) -> FirstSynsets:
    vectors = import_vectors(settings.files, data.index, settings.width, settings.key_map)
    return _quantised(vectors, settings)


def _model(data: Data, settings: Synsets, scaling: Scaling) -> FirstSynsets:
    """`O` says what synsets mean, so it serves any encoder."""
    head = Bundle.load(model_folder(settings.model)).heads.senses
    if head.index.synset_ids != data.index.synset_ids:
        raise SettingError(f"The model {settings.model} has other synsets than the corpus.")
    return FirstSynsets(head.output.vectors.data, head.output.scales, head.output.column_scales)


def _views(data: Data, settings: Synsets, scaling: Scaling) -> FirstSynsets:
    facts = fact_views(data.index)
    makers = {
        "definition": lambda: data.definition_view / scaling.deviation,
        "sentence": lambda: data.sentence_view,
        "centroid": lambda: _means(data, *_labelled(data, settings)) / scaling.deviation,
        **{name: lambda name=name: facts[name] for name in facts},
    }
    weights: dict[str, float] = {name: weight for name, weight in settings.views.items() if weight}
    # Many of a paper's rows start from the same vectors.
    if (key := repr(settings)) not in data.kept:
        views = {name: makers[name]() for name in weights}
        space = Space.fit(views, weights, settings.width)
        space = replace(space, definition_lead=data.recipe.encoder.lead)
        if "sentence" in views:
            space = replace(space, sentence_encoder=data.sentence_encoder.spec)
        data.kept[key] = _quantised(space.embed(views), settings)._replace(space=space)
    return data.kept[key]


def _centroids(data: Data, settings: Synsets, scaling: Scaling) -> FirstSynsets:
    """LMMS."""
    means = _means(data, *_labelled(data, settings))
    return _quantised((means - scaling.mean) / scaling.deviation, settings)


def _codes(data: Data, settings: Synsets, scaling: Scaling) -> FirstSynsets:
    """S-LMMS. A synset that labels no word has the code of its propagated centroid."""
    vectors, synsets = _labelled(data, settings)
    unseen = np.setdiff1d(np.arange(len(data.index)), synsets)
    if len(unseen):
        centroids = _means(data, vectors, synsets)[unseen]
        vectors = np.concatenate([vectors, centroids], dtype=vectors.dtype)
    table = torch.from_numpy(vectors)
    for block in table.split(_BLOCK):
        block[:] = (block - torch.from_numpy(scaling.mean)) / torch.from_numpy(scaling.deviation)
    penalty, tolerance = settings.penalty, settings.tolerance
    atoms = learn_atoms(table[: len(synsets)].to(data.device), settings.width, penalty, tolerance)
    owners = np.concatenate([synsets, unseen])
    sums = summed_codes(Coder(atoms, penalty, tolerance), vectors, owners, len(data.index))
    pmi = positive_pmi(sums, settings.normalised)
    starts = range(0, len(data.index), _BLOCK)
    blocks = [quantise(pmi[start : start + _BLOCK].toarray()) for start in starts]
    rows, scales = map(torch.cat, zip(*blocks, strict=True))
    network = {"atoms": atoms, "penalty": torch.tensor(penalty)}
    return FirstSynsets(rows, scales, torch.ones(len(atoms)), network=network)


def _labelled(data: Data, settings: Synsets) -> tuple[np.ndarray, np.ndarray]:
    """For each label in the corpora, its word's vector and its synset."""
    rows = cast(SenseRows, data.rows("senses", settings.corpora))
    right = rows.candidates.data[:, RIGHT] > 0
    synsets = data.index.sense_synsets[rows.candidates.data[right, SENSE]]
    return rows.vectors[rows.candidates.owners[right]], synsets


def _means(data: Data, vectors: np.ndarray, synsets: np.ndarray) -> np.ndarray:
    """The mean of the words that a synset labels, spread through the graph."""
    return propagated(pooled(vectors, synsets, len(data.index)), data.index)


_SOURCES: dict[str, Callable[[Data, Synsets, Scaling], FirstSynsets]] = {
    "views": _views,
    "model": _model,
    "files": _files,
    "random": _random,
    "centroids": _centroids,
    "codes": _codes,
}
