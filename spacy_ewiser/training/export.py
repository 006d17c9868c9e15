"""Score a trained model on its default path, and write it out with its model card."""

import json
from pathlib import Path
from typing import Any

import spacy
from spacy.training import Example

from ..evaluation import report
from ..evaluation.benchmark import ALL, Benchmark
from ..inventory.index import INDEX_FILE, Index
from ..pipeline.corpus import GIVEN
from ..util.files import read_text, write_bytes
from ..wsd.bundle import Bundle
from .convert import read_docs


def evaluate(model: Path, assets: Path, corpus: Path, output: Path) -> None:
    index = Index.from_bytes((model / INDEX_FILE).read_bytes())
    benchmark, metrics = Benchmark(assets / ALL, index), dict[str, Any]()
    for mode, settings in (("given", GIVEN), ("raw", {})):
        nlp = spacy.blank("en")
        nlp.add_pipe("ewiser", config={"source": str(model), **settings})
        readings = benchmark.run(nlp, raw=not settings)
        keys = benchmark.keys(readings)
        print(f"\n{mode}\n{report.table(benchmark.scores(keys))}")
        metrics[mode] = benchmark.f1s(keys) | {"calibration": benchmark.calibration_error(readings)}
    docs = read_docs(corpus / "semcor-test.spacy")
    scores = nlp.evaluate([Example(nlp.make_doc(doc.text), doc) for doc in docs])
    tasks = ("sense_f", "has_sense_f", "multiword_f")
    metrics["semcor"] = {task: 100 * scores[task] for task in tasks}
    print(f"\nHeld-out SemCor: {metrics['semcor']}")
    write_bytes(output, json.dumps(metrics, indent=2).encode())


def export(model: Path, metrics: Path, card: Path, output: Path) -> None:
    """`card` is a template whose fields are the metrics."""
    text = read_text(card).format(**json.loads(metrics.read_bytes()))
    Bundle.load(model).save(output)
    write_bytes(output / "README.md", text.encode())
    print(f"The model is in {output}.")
