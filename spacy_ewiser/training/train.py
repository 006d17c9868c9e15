"""The `encode` and `fit` steps: from converted corpora to a bundle, by a config's recipe."""

import hashlib
import json
from pathlib import Path
from typing import cast

import numpy as np
import torch
from thinc.api import Config

from ..heads.heads import Heads, HeadSpec
from ..heads.lmms.networks import CentroidHead
from ..heads.rows import RIGHT, SenseRows
from ..util.files import write_bytes
from ..wsd.bundle import Bundle, with_tuples
from .calibration import calibrate, fit_topic_weights
from .data import DEFINITIONS, SUMMARIES, Data
from .loop import Schedule, train_head
from .synsets import Scaling, first_synsets

# Each stage and the head that it trains, in this order, since each needs those before it.
STAGES = {"tagger": "tagger", "senses": "senses", "thaw": "senses", "judge": "judge"}


def encode(config: Path, corpus: Path, cache: Path, done: Path) -> None:
    """`done` stands for the cache as the step's output, since spaCy checksums outputs."""
    data = Data(Config().from_disk(config), corpus, cache)
    stages, views = data.config["training"].values(), data.config["synsets"].get("views", {})
    names = {name for stage in stages for name in stage.get("corpora", []) + stage["calibration"]}
    names.update(data.config["synsets"].get("corpora", []))
    if views.get("definition"):
        names.add(DEFINITIONS)
    counts = {name: sum(1 for _ in data.texts(name)) for name in sorted(names)}
    if views.get("sentence"):
        counts[SUMMARIES] = len(data.sentence_view)
    write_bytes(done, json.dumps(counts, indent=2).encode())


def fit(config: Path, corpus: Path, cache: Path, model: Path) -> None:
    data = Data(Config().from_disk(config), corpus, cache)
    checkpoints = checkpoint_files(data, data.config, cache / "checkpoints")
    fitted(data, data.config, checkpoints).save(model)
    for file in checkpoints.values():
        file.unlink(missing_ok=True)


def recipe_digest(data: Data, recipe: dict) -> str:
    text = json.dumps([recipe, data.digest], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def checkpoint_files(data: Data, config: Config, folder: Path) -> dict[str, Path]:
    """A file for each stage, named by all that leads up to it."""
    files, stages = {}, {}
    for name in STAGES:
        stages[name] = config["training"].get(name)
        files[name] = folder / f"{name}-{recipe_digest(data, config | {'training': stages})}.pt"
    return files


def fitted(data: Data, config: Config, checkpoints: dict[str, Path]) -> Bundle:
    """`config` is one that `data` serves."""
    data.use_layers(config["encoder"]["layers"])
    torch.manual_seed(config["model"]["seed"])
    bundle = _untrained(data, config)
    heads = bundle.heads
    for name, head in STAGES.items():
        stage = dict(config["training"].get(name, {}))
        if not (stage.get("epochs") or name == "senses"):
            continue
        corpora = stage.pop("corpora", config["training"][head].get("corpora"))
        held_out = data.rows(head, stage.pop("calibration"))
        if stage["epochs"]:
            rows, schedule = data.rows(head, corpora), Schedule(**stage)
            train_head(heads, getattr(heads, head), rows, schedule, checkpoints[name], held_out)
            del rows
        if name == "senses":
            heads.senses.order_weight.fill_(config["prior"]["order_weight"])
            strengths = [config["prior"][key] for key in ("count_weight", "seen_weight")]
            heads.senses.count_prior.data *= heads.mean.new_tensor(strengths)
        loss, accuracy = calibrate(heads, held_out)
        if isinstance(held_out, SenseRows) and heads.spec.topic_reach:
            loss, accuracy = fit_topic_weights(heads, held_out)
        print(f"{name}: held out, loss {loss:.3f} and accuracy {accuracy:.1%}")
    return bundle


def _untrained(data: Data, config: Config) -> Bundle:
    """With `O` and with the statistics of the prior's corpora."""
    rows = cast(SenseRows, data.rows("senses", config["prior"]["corpora"]))
    sample, candidates = rows.vectors, rows.candidates.data
    mean, deviation = np.zeros(sample.shape[1], "f4"), np.ones(sample.shape[1], "f4")
    if config["model"].get("standardise", True):
        mean, deviation = sample.mean(0, dtype=np.float32), sample.std(0, dtype=np.float32) + 1e-6
    synsets = first_synsets(data, config, Scaling(mean, deviation))
    spec = HeadSpec(width=len(mean), **with_tuples(config["heads"]))
    heads = Heads(spec, data.index, synsets.vectors.clone(), synsets.scales.clone()).randomised()
    heads.senses.load_state_dict(
        {"output.column_scales": synsets.column_scales, **synsets.network}, strict=False
    )
    if isinstance(heads.senses, CentroidHead):
        heads.senses.to_unit_rows()
    heads.mean[:], heads.deviation[:] = torch.from_numpy(mean), torch.from_numpy(deviation)
    counts = np.bincount(candidates[:, 0], candidates[:, RIGHT], len(heads.senses.counts))
    heads.senses.counts[:] = torch.from_numpy(counts)
    languages = tuple(config["model"]["languages"])
    return Bundle(languages, data.spec, heads.to(data.device), synsets.space)
