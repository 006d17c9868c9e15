"""A corpus of the evaluation framework, and scoring a pipeline or its answers on it."""

from collections.abc import Mapping
from pathlib import Path

from spacy.language import Language

from ..corpora import raganato
from ..corpora.raganato import Keys
from ..inventory import ids
from ..inventory.index import Index, shipped_index
from ..pipeline.corpus import given_doc, instance_answers
from ..text.languages import ENGLISH
from ..util.metrics import calibration_error
from ..wsd.reading import Reading
from . import report

ALL = "english/ALL/ALL.data.xml"  # among the assets
Readings = Mapping[str, Reading]  # by instance


class Benchmark:
    def __init__(self, path: Path, index: Index | None = None, language: str = ENGLISH) -> None:
        """An empty `language` accepts any but English."""
        self.name, self.index = path.name.partition(".")[0], index or shipped_index()
        self.is_english = language == ENGLISH
        known = self.index.key_synsets if self.is_english else None
        self.documents = raganato.read_corpus(
            path, known or set(map(ids.offset_key, self.index.synset_ids)), language
        )
        self.instances = raganato.instances(self.documents)

    def run(self, nlp: Language, raw: bool = False) -> dict[str, Reading]:
        """Unless `raw`, the component must have the `GIVEN` settings."""
        texts = (d.text if raw else given_doc(nlp.vocab, d) for d in self.documents)
        docs = zip(self.documents, nlp.pipe(texts), strict=True)
        return dict(pair for document, doc in docs for pair in instance_answers(document, doc))

    def keys(self, readings: Readings) -> Keys:
        if self.is_english:
            return report.as_keys(self.instances, readings, self.index)
        return {name: (ids.offset_key(r.synset_ids[0]),) for name, r in readings.items()}

    def scores(self, keys: Keys) -> dict[str, report.SliceScore]:
        return report.report(self.name, self.instances, keys, self.index)

    def f1s(self, keys: Keys) -> dict[str, float]:
        """In percent, by slice. The whole corpus comes first, under its name."""
        return {title: 100 * row.score.f1 for title, row in self.scores(keys).items()}

    def f1(self, readings: Readings) -> float:
        return self.f1s(self.keys(readings))[self.name]

    def outcomes(self, readings: Readings) -> tuple[list[float], list[bool]]:
        """For each instance that has an answer, its probability and whether it is right."""
        keys = self.keys(readings)
        answered = [mention for mention in self.instances if mention.id in keys]
        chances = [readings[mention.id].probabilities[0] for mention in answered]
        return chances, [keys[mention.id][0] in mention.keys for mention in answered]

    def calibration_error(self, readings: Readings) -> float:
        return calibration_error(*self.outcomes(readings))
