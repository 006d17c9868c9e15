"""The first `O`, by the `source` in a config's `synsets` section."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np
import torch
from torch import Tensor

from ..embeddings.imported import import_vectors
from ..embeddings.propagation import pooled, propagated
from ..embeddings.views import Space, fact_views
from ..heads.lmms.lasso import TOLERANCE, Coder, learn_atoms
from ..heads.lmms.pmi import positive_pmi, summed_codes
from ..heads.rows import RIGHT, SenseRows
from ..heads.structured import quantise
from ..util.errors import SettingError
from ..wsd.bundle import Bundle, model_folder
from .data import Data

_BLOCK = 8192


class Synsets(NamedTuple):
    vectors: Tensor
    scales: Tensor
    column_scales: Tensor
    space: Space | None = None  # the map that made them, if a new sense could go through it too
    network: Mapping[str, Tensor] = {}  # the weights of the sense head that go with them


class Scaling(NamedTuple):
    """What the heads do to an encoder's vector first."""

    mean: np.ndarray
    deviation: np.ndarray


def first_synsets(data: Data, config: dict, scaling: Scaling) -> Synsets:
    source = config["synsets"]["source"]
    if source not in _SOURCES:
        raise SettingError(f"`synsets.source` must be one of {list(_SOURCES)}, not {source!r}.")
    if (source == "codes") != (config["heads"].get("network") == "slmms"):
        raise SettingError("The network slmms and the synset source codes go together.")
    return _SOURCES[source](
        data, {"corpora": config["prior"]["corpora"], **config["synsets"]}, scaling
    )


def _quantised(vectors: np.ndarray, settings: dict) -> Synsets:
    columns = vectors.std(0) + 1e-9
    return Synsets(*quantise(vectors / columns, settings["bits"]), torch.from_numpy(columns))


def _random(data: Data, settings: dict, scaling: Scaling) -> Synsets:
    """As torch starts a linear layer."""
    width = settings["width"]
    return _quantised((torch.rand(len(data.index), width).numpy() * 2 - 1) / width**0.5, settings)


def _files(data: Data, settings: dict, scaling: Scaling) -> Synsets:
    key_map = Path(settings["key_map"]) if settings.get("key_map") else None
    paths = list(map(Path, settings["files"]))
    return _quantised(import_vectors(paths, data.index, settings["width"], key_map), settings)


def _model(data: Data, settings: dict, scaling: Scaling) -> Synsets:
    """`O` says what synsets mean, so it serves any encoder."""
    head = Bundle.load(model_folder(settings["model"])).heads.senses
    if head.index.synset_ids != data.index.synset_ids:
        raise SettingError(f"The model {settings['model']} has other synsets than the corpus.")
    return Synsets(head.output.vectors.data, head.output.scales, head.output.column_scales)


def _views(data: Data, settings: dict, scaling: Scaling) -> Synsets:
    facts = fact_views(data.index)
    makers = {
        "definition": lambda: data.definition_view / scaling.deviation,
        "sentence": lambda: data.sentence_view,
        "centroid": lambda: _means(data, *_labelled(data, settings)) / scaling.deviation,
        **{name: lambda name=name: facts[name] for name in facts},
    }
    weights = {name: weight for name, weight in settings["views"].items() if weight}
    if not weights or not weights.keys() <= makers.keys():
        raise SettingError(f"`synsets.views` must weigh some of {list(makers)}.")
    # Many of a paper's rows start from the same vectors.
    if (key := repr(settings)) not in data.kept:
        views = {name: makers[name]() for name in weights}
        space = Space.fit(views, weights, settings["width"])
        if "sentence" in views:
            space = replace(space, sentence_encoder=data.sentence_encoder.spec)
        data.kept[key] = _quantised(space.embed(views), settings)._replace(space=space)
    return data.kept[key]


def _centroids(data: Data, settings: dict, scaling: Scaling) -> Synsets:
    """LMMS."""
    means = _means(data, *_labelled(data, settings))
    return _quantised((means - scaling.mean) / scaling.deviation, settings)


def _codes(data: Data, settings: dict, scaling: Scaling) -> Synsets:
    """S-LMMS. A synset that labels no word has the code of its propagated centroid."""
    vectors, synsets = _labelled(data, settings)
    unseen = np.setdiff1d(np.arange(len(data.index)), synsets)
    if len(unseen):
        centroids = _means(data, vectors, synsets)[unseen]
        vectors = np.concatenate([vectors, centroids], dtype=vectors.dtype)
    table = torch.from_numpy(vectors)
    for block in table.split(_BLOCK):
        block[:] = (block - torch.from_numpy(scaling.mean)) / torch.from_numpy(scaling.deviation)
    penalty, tolerance = settings["penalty"], settings.get("tolerance", TOLERANCE)
    atoms = learn_atoms(
        table[: len(synsets)].to(data.device), settings["width"], penalty, tolerance
    )
    owners = np.concatenate([synsets, unseen])
    sums = summed_codes(Coder(atoms, penalty, tolerance), vectors, owners, len(data.index))
    pmi = positive_pmi(sums, settings["normalised"])
    starts = range(0, len(data.index), _BLOCK)
    blocks = [quantise(pmi[start : start + _BLOCK].toarray()) for start in starts]
    rows, scales = map(torch.cat, zip(*blocks, strict=True))
    network = {"atoms": atoms, "penalty": torch.tensor(penalty)}
    return Synsets(rows, scales, torch.ones(len(atoms)), network=network)


def _labelled(data: Data, settings: dict) -> tuple[np.ndarray, np.ndarray]:
    """For each label in the corpora, its word's vector and its synset."""
    rows = cast(SenseRows, data.rows("senses", settings["corpora"]))
    right = rows.candidates.data[:, RIGHT] > 0
    synsets = data.index.sense_synsets[rows.candidates.data[right, 0]]
    return rows.vectors[rows.candidates.owners[right]], synsets


def _means(data: Data, vectors: np.ndarray, synsets: np.ndarray) -> np.ndarray:
    """The mean of the words that a synset labels, spread through the graph."""
    return propagated(pooled(vectors, synsets, len(data.index)), data.index)


_SOURCES: dict[str, Callable[[Data, dict, Scaling], Synsets]] = {
    "views": _views,
    "model": _model,
    "files": _files,
    "random": _random,
    "centroids": _centroids,
    "codes": _codes,
}
