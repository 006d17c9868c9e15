"""The `reproduce` step: train each row of a paper's tables, and print both sets of figures."""

import json
import time
from pathlib import Path
from statistics import mean
from typing import Any

import spacy
from thinc.api import Config

from ..bundle import Bundle
from ..corpora import raganato
from ..disambiguator import Disambiguator
from ..evaluation import answers, report
from ..files import write_bytes
from ..pipeline import records
from ..pipeline.docs import given_doc, on_tokens, select
from ..reading import Reading
from ..settings import Settings
from .data import Data
from .train import checkpoint_files, fitted, recipe_digest
from .vectors import encoded

_SLICES = ("ALL", "No15", "No15-")
_GIVEN_WORDS_ONLY = {"training.tagger.epochs": 0, "training.judge.epochs": 0}


def reproduce(
    config: Path, rows: Path, test: Path, corpus: Path, cache: Path, results: Path
) -> None:
    """`results` has a file for each finished run, so a killed step goes on with the next."""
    plan, data = json.loads(rows.read_bytes()), Data(Config().from_disk(config), corpus, cache)
    lines = ["| Table | Row | Runs | ALL | No15 | No15- | The paper's | Minutes a run |"]
    lines.append("|---" * 8 + "|")
    for row in plan["rows"]:
        changes = {k: v for name in row["changes"] for k, v in plan["changes"][name].items()}
        recipes = [
            Config().from_disk(config, overrides=changes | _GIVEN_WORDS_ONLY | {"model.seed": seed})
            for seed in range(row.get("seeds", 1))
        ]
        missing = [name for name in recipes[0]["synsets"]["files"] if not Path(name).exists()]
        runs = [] if missing else [_run(data, recipe, test, results) for recipe in recipes]
        ours = [
            f"{mean(r[key] for r in runs):.1f}" if runs else "" for key in (*_SLICES, "minutes")
        ]
        paper = " / ".join(map(str, row["paper"]))
        count = f"needs {missing[0]}" if missing else len(runs)
        cells = (row["table"], row["title"], count, *ours[:-1], paper, ours[-1])
        lines.append(f"| {' | '.join(map(str, cells))} |")
        print(lines[-1], flush=True)
    write_bytes(results / "tables.md", "".join(f"{line}\n" for line in lines).encode())
    print("", *lines, sep="\n")


def _run(data: Data, recipe: Config, test: Path, results: Path) -> dict[str, Any]:
    file = results / f"{recipe_digest(data, recipe)}.json"
    if not file.exists():
        # The run before may have trained the stages that this one starts with.
        checkpoints = checkpoint_files(data, recipe, data.cache / "reproduce")
        for stale in set(data.cache.glob("reproduce/*")) - set(checkpoints.values()):
            stale.unlink()
        start = time.perf_counter()
        bundle = fitted(data, recipe, checkpoints)
        minutes = (time.perf_counter() - start) / 60
        write_bytes(file, json.dumps(_scores(data, bundle, test) | {"minutes": minutes}).encode())
    return json.loads(file.read_bytes())


def _scores(data: Data, bundle: Bundle, test: Path) -> dict[str, float]:
    """As `ewiser evaluate` scores given words, but from cached vectors."""
    documents, vocab = raganato.read_corpus(test, data.index.key_synsets), spacy.blank("en").vocab
    docs = [given_doc(vocab, document) for document in documents]
    disambiguator = Disambiguator(bundle.heads)
    readings: dict[str, Reading] = {}
    texts = encoded(docs, data.encoder, data.cache)
    for document, doc, (words, _, vectors) in zip(documents, docs, texts, strict=True):
        found = disambiguator.read(words, vectors, Settings(**answers.GIVEN))
        records.write(doc, on_tokens(found, select(doc).positions))
        readings.update(answers.instance_answers(document, doc))
    instances = raganato.instances(documents)
    keys = report.as_keys(instances, readings, data.index)
    rows = report.report("ALL", instances, keys, data.index)
    return {
        title: 100 * rows[title].score.f1 if title in rows else float("nan") for title in _SLICES
    }
