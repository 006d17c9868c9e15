"""The `encode` and `fit` steps: from converted corpora to a bundle, by a recipe."""

import hashlib
import json
from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np
import torch

from ..encoders.checkpoint import files_of
from ..heads.heads import Heads
from ..heads.lmms.networks import CentroidHead
from ..heads.rows import RIGHT, SenseRows
from ..inventory.protocol import SENSE
from ..util.files import write_bytes
from ..wsd.bundle import Bundle
from .calibration import calibrate, fit_second_pass
from .data import DEFINITIONS, SUMMARIES, Data
from .loop import train_head
from .recipe import Recipe
from .synsets import Scaling, first_synsets


def encode(config: Path, corpus: Path, cache: Path, done: Path) -> None:
    """`done` stands for the cache as the step's output, since spaCy checksums outputs."""
    data = Data(recipe := Recipe.read(config), corpus, cache)
    names = {name for s in recipe.stages.values() for name in (*s.corpora, *s.calibration)}
    names.update(recipe.synsets.corpora, {DEFINITIONS} if "definition" in recipe.views else ())
    counts = {name: sum(1 for _ in data.texts(name)) for name in sorted(names)}
    if "sentence" in recipe.views:
        counts[SUMMARIES] = len(data.sentence_view)
    write_bytes(done, json.dumps(counts, indent=2).encode())


def fit(config: Path, corpus: Path, cache: Path, model: Path) -> None:
    data = Data(recipe := Recipe.read(config), corpus, cache)
    checkpoints = checkpoint_files(data, recipe, cache / "checkpoints")
    fitted(data, recipe, checkpoints).save(model)
    for file in checkpoints.values():
        file.unlink(missing_ok=True)


def recipe_digest(data: Data, recipe: Recipe, without: frozenset[str] = frozenset()) -> str:
    """`without` are stages that do not count."""
    text = recipe.model_dump_json(exclude={"training": set(without)}) + data.digest
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def checkpoint_files(data: Data, recipe: Recipe, folder: Path) -> dict[str, Path]:
    """A file for each stage, named by all that leads up to it."""
    names = [name for name, _ in recipe.training]
    return {
        name: folder / f"{name}-{recipe_digest(data, recipe, frozenset(names[place + 1 :]))}.pt"
        for place, name in enumerate(names)
    }


def fitted(data: Data, recipe: Recipe, checkpoints: dict[str, Path]) -> Bundle:
    """`recipe` is one that `data` serves."""
    data.use_layers(recipe.encoder.layers)
    torch.manual_seed(recipe.model.seed)
    bundle, prior = _untrained(data, recipe), recipe.prior
    heads = bundle.heads
    for name, stage in recipe.stages.items():
        head = "senses" if name == "thaw" else name
        held_out = data.rows(head, stage.calibration)
        if stage.epochs:
            rows = data.rows(head, recipe.corpora_of(stage))
            train_head(heads, getattr(heads, head), rows, stage, checkpoints[name], held_out)
        if name == "senses":
            heads.senses.order_weight.fill_(prior.order_weight)
            strengths = heads.mean.new_tensor([prior.count_weight, prior.seen_weight])
            heads.senses.count_prior.data *= strengths
        loss, accuracy = calibrate(heads, held_out)
        if isinstance(held_out, SenseRows) and heads.spec.second_pass:
            loss, accuracy = fit_second_pass(heads, held_out)
        print(f"{name}: held out, loss {loss:.3f} and accuracy {accuracy:.1%}")
    return bundle


def _untrained(data: Data, recipe: Recipe) -> Bundle:
    """With `O` and with the statistics of the prior's corpora."""
    rows = cast(SenseRows, data.rows("senses", recipe.prior.corpora))
    sample, candidates = rows.vectors, rows.candidates.data
    mean, deviation = np.zeros(sample.shape[1], "f4"), np.ones(sample.shape[1], "f4")
    if recipe.model.standardise:
        mean, deviation = sample.mean(0, dtype=np.float32), sample.std(0, dtype=np.float32) + 1e-6
    synsets = first_synsets(data, recipe, Scaling(mean, deviation))
    spec = replace(recipe.heads, width=len(mean))
    heads = Heads(spec, data.index, synsets.vectors.clone(), synsets.scales.clone()).randomised()
    heads.senses.load_state_dict(
        {"output.column_scales": synsets.column_scales, **synsets.network}, strict=False
    )
    if isinstance(heads.senses, CentroidHead):
        heads.senses.to_unit_rows()
    heads.mean[:], heads.deviation[:] = torch.from_numpy(mean), torch.from_numpy(deviation)
    counts = np.bincount(candidates[:, SENSE], candidates[:, RIGHT], len(heads.senses.counts))
    heads.senses.counts[:] = torch.from_numpy(counts)
    return Bundle(
        recipe.model.languages,
        encoder := data.spec,
        heads.to(data.device),
        synsets.space,
        inventory=recipe.model.inventory,
        thresholds=recipe.thresholds,
        encoder_files=files_of(encoder) if recipe.model.carry_encoder else {},
    )
