"""The `reproduce` step: train each row of a paper's tables, and print both sets of figures."""

import json
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from typing import Any

from thinc.api import Config

from ..training.data import Data
from ..training.train import checkpoint_files, fitted, recipe_digest
from ..util.files import write_bytes
from .measures import SHARES, Measures

_GIVEN_WORDS_ONLY = {"training.tagger.epochs": 0, "training.judge.epochs": 0}
_EVERY_ROW = "every row"


def reproduce(
    config: Path, rows: Path, assets: Path, corpus: Path, cache: Path, results: Path
) -> None:
    """`results` has a file for each finished run, so a killed step goes on with the next."""
    plan = json.loads(rows.read_bytes())
    columns = [column for group in plan["measures"].values() for column in group] + ["minutes"]
    header = ["Table", "Row", "Runs", *columns[:-1], "The paper's", "Minutes a run"]
    lines = [f"| {' | '.join(header)} |", "|---" * len(header) + "|"]
    measures = None
    for row in plan["rows"]:
        runs, recipes = [], list(recipes_of(config, plan, row))
        missing = [name for name in recipes[0]["synsets"]["files"] if not Path(name).exists()]
        for recipe in () if missing else recipes:
            if measures is None or not measures.data.serves(recipe):
                measures = Measures(Data(recipe, corpus, cache), assets)
            runs.append(_run(measures, recipe, list(plan["measures"]), results))
        *ours, minutes = (_cell(runs, name) for name in columns)
        paper = " / ".join(map(str, row["paper"]))
        count = f"needs {missing[0]}" if missing else len(runs)
        cells = (row["table"], row["title"], count, *ours, paper, minutes)
        lines.append(f"| {' | '.join(map(str, cells))} |")
        print(lines[-1], flush=True)
    write_bytes(results / "tables.md", "".join(f"{line}\n" for line in lines).encode())
    print("", *lines, sep="\n")


def recipes_of(config: Path, plan: dict[str, Any], row: dict[str, Any]) -> Iterator[Config]:
    """One for each seed. What is `shortened` in a change overrides the paper's own settings."""
    names, parts = (_EVERY_ROW, *row["changes"]), (plan["changes"], plan.get("shortened", {}))
    changes = {k: v for part in parts for name in names for k, v in part.get(name, {}).items()}
    for seed in range(row.get("seeds", 1)):
        yield Config().from_disk(
            config, overrides=changes | _GIVEN_WORDS_ONLY | {"model.seed": seed}
        )


def _cell(runs: list[dict[str, float]], column: str) -> str:
    values = [run[column] for run in runs if column in run]
    return f"{mean(values):.{3 if column in SHARES else 1}f}" if values else ""


def _run(measures: Measures, recipe: Config, wanted: list[str], results: Path) -> dict[str, float]:
    data = measures.data
    file = results / f"{recipe_digest(data, recipe)}.json"
    if not file.exists():
        # The run before may have trained the stages that this one starts with.
        folder = data.cache / "reproduce" / results.name
        checkpoints = checkpoint_files(data, recipe, folder)
        for stale in set(folder.glob("*")) - set(checkpoints.values()):
            stale.unlink()
        start = time.perf_counter()
        bundle = fitted(data, recipe, checkpoints)
        figures = {"minutes": (time.perf_counter() - start) / 60}
        for name in wanted:
            figures |= getattr(measures, name)(bundle)
        write_bytes(file, json.dumps(figures).encode())
    return json.loads(file.read_bytes())
