"""Score a trained model on its default path, and write it out with its model card."""

import json
from pathlib import Path
from typing import Any

import spacy
from spacy.training import Example

from ..corpora import raganato
from ..evaluation import answers, report
from ..inventory.index import INDEX_FILE, Index
from ..util.files import read_text, write_bytes
from ..wsd.bundle import Bundle
from .convert import read_docs


def evaluate(model: Path, assets: Path, corpus: Path, output: Path) -> None:
    index = Index.from_bytes((model / INDEX_FILE).read_bytes())
    documents = raganato.read_corpus(assets / "english/ALL/ALL.data.xml", index.key_synsets)
    instances = raganato.instances(documents)
    metrics: dict[str, Any] = {}
    for mode, settings in (("given", answers.GIVEN), ("raw", {})):
        nlp = spacy.blank("en")
        nlp.add_pipe("ewiser", config={"source": str(model), **settings})
        readings = answers.run(nlp, documents, raw=not settings)
        rows = report.report("ALL", instances, report.as_keys(instances, readings, index), index)
        print(f"\n{mode}\n{report.table(rows)}")
        metrics[mode] = {title: 100 * row.score.f1 for title, row in rows.items()}
        metrics[mode]["calibration"] = report.calibration(instances, readings, index)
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
