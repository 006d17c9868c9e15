"""The first `O`, by the `source` in a config's `synsets` section."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from ..embeddings.imported import import_vectors
from ..embeddings.propagation import pooled, propagated
from ..embeddings.views import Space, fact_views
from ..errors import SettingError
from ..heads.rows import RIGHT, SenseRows
from .data import Data


def synset_vectors(
    data: Data, settings: dict, labelled: SenseRows, deviation: np.ndarray
) -> tuple[np.ndarray, Space | None]:
    """The vectors, and the map that made them if a new sense could go through it too."""
    index, source, width = data.index, settings["source"], settings["width"]
    if source == "random":  # as torch starts a linear layer
        return (torch.rand(len(index), width).numpy() * 2 - 1) / width**0.5, None
    if source == "files":
        key_map = Path(settings["key_map"]) if settings.get("key_map") else None
        return import_vectors(list(map(Path, settings["files"])), index, width, key_map), None
    if source != "views":
        raise SettingError(f"`synsets.source` must be views, files or random, not {source!r}.")
    facts = fact_views(index)
    makers = {
        "definition": lambda: data.definition_view / deviation,
        "sentence": lambda: data.sentence_view,
        "centroid": lambda: _centroids(data, labelled) / deviation,
        **{name: lambda name=name: facts[name] for name in facts},
    }
    weights = {name: weight for name, weight in settings["views"].items() if weight}
    if not weights or not weights.keys() <= makers.keys():
        raise SettingError(f"`synsets.views` must weigh some of {list(makers)}.")
    views = {name: makers[name]() for name in weights}
    space = Space.fit(views, weights, width)
    if "sentence" in views:
        space = replace(space, sentence_encoder=data.sentence_encoder.spec)
    return space.embed(views), space


def _centroids(data: Data, rows: SenseRows) -> np.ndarray:
    """LMMS's vectors: the mean of the words that a synset labels, spread through the graph."""
    right = rows.candidates.data[:, RIGHT] > 0
    synsets = data.index.sense_synsets[rows.candidates.data[right, 0]]
    means = pooled(rows.vectors[rows.candidates.owners[right]], synsets, len(data.index))
    return propagated(means, data.index)
