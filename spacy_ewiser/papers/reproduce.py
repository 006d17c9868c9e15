"""The `reproduce` step: train each row of a paper's tables, and print both sets of figures."""

import json
import time
from pathlib import Path
from statistics import mean
from typing import Any, Literal

from ..training.data import Data
from ..training.recipe import Recipe
from ..training.train import checkpoint_files, fitted, recipe_digest
from ..util.errors import SettingError
from ..util.files import read_text, write_bytes
from ..util.validation import Section, validated
from .measures import SHARES, Measures

GIVEN_WORDS_ONLY = {"training.tagger.epochs": 0, "training.judge.epochs": 0}
_EVERY_ROW = "every row"


Changes = dict[str, dict[str, Any]]  # by name: values for a recipe's dotted keys


class TableRow(Section):
    table: int | str
    title: str
    changes: tuple[str, ...]
    paper: tuple[float, ...]
    seeds: int = 1


class Plan(Section):
    measures: dict[Literal["english", "multilingual", "hungarian"], tuple[str, ...]]
    changes: Changes
    shortened: Changes = {}  # these override the paper's own settings
    rows: tuple[TableRow, ...]

    @classmethod
    def read(cls, path: Path) -> Plan:
        try:
            return validated(cls, json.loads(read_text(path)))
        except ValueError as error:
            raise SettingError(f"{path}: {error}") from None

    def recipes(self, config: Path, row: TableRow) -> list[Recipe]:
        """One for each seed."""
        if unknown := set(row.changes) - self.changes.keys() - self.shortened.keys():
            raise SettingError(f"The row {row.title!r} names no change: {sorted(unknown)}.")
        names, parts = (_EVERY_ROW, *row.changes), (self.changes, self.shortened)
        changes = {k: v for part in parts for name in names for k, v in part.get(name, {}).items()}
        changes |= GIVEN_WORDS_ONLY
        return [Recipe.read(config, changes | {"model.seed": seed}) for seed in range(row.seeds)]


def reproduce(
    config: Path, rows: Path, assets: Path, corpus: Path, cache: Path, results: Path
) -> None:
    """`results` has a file for each finished run, so a killed step goes on with the next."""
    plan = Plan.read(rows)
    by_row = [plan.recipes(config, row) for row in plan.rows]
    columns = [column for group in plan.measures.values() for column in group] + ["minutes"]
    header = ["Table", "Row", "Runs", *columns[:-1], "The paper's", "Minutes a run"]
    lines = [f"| {' | '.join(header)} |", "|---" * len(header) + "|"]
    measures = None
    for row, recipes in zip(plan.rows, by_row, strict=True):
        runs, missing = [], [file for file in recipes[0].synsets.files if not file.exists()]
        for recipe in () if missing else recipes:
            if measures is None or not measures.data.serves(recipe):
                measures = Measures(Data(recipe, corpus, cache), assets)
            runs.append(_run(measures, recipe, list(plan.measures), results))
        *ours, minutes = (_cell(runs, name) for name in columns)
        paper = " / ".join(map(str, row.paper))
        count = f"needs {missing[0]}" if missing else len(runs)
        cells = (row.table, row.title, count, *ours, paper, minutes)
        lines.append(f"| {' | '.join(map(str, cells))} |")
        print(lines[-1], flush=True)
    write_bytes(results / "tables.md", "".join(f"{line}\n" for line in lines).encode())
    print("", *lines, sep="\n")


def _cell(runs: list[dict[str, float]], column: str) -> str:
    values = [run[column] for run in runs if column in run]
    return f"{mean(values):.{3 if column in SHARES else 1}f}" if values else ""


def _run(measures: Measures, recipe: Recipe, wanted: list[str], results: Path) -> dict[str, float]:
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
