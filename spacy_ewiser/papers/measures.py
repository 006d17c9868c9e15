"""The figures in the papers' tables, for a trained bundle, from cached vectors."""

from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np
import spacy
import torch

from ..corpora.document import Document
from ..corpora.raganato import Keys
from ..evaluation import other_languages
from ..evaluation.benchmark import ALL, Benchmark
from ..inventory.multilingual.omw import lemmas_of
from ..pipeline import records
from ..pipeline.corpus import GIVEN, given_doc, instance_answers, labelled_doc
from ..pipeline.docs import on_tokens, select
from ..text import no_sense
from ..training.data import Data
from ..util.metrics import neighbour_accuracy, rank_biased_overlaps, v_measure
from ..wsd.batch import EncodedPassage
from ..wsd.bundle import Bundle
from ..wsd.reading import Reading
from ..wsd.rows import context_vectors, unit_vectors
from ..wsd.scorer import Scorer
from ..wsd.settings import Settings
from .hungarian import read_hungarian

_TOP, _PERSISTENCE = 15, 0.9  # Berend gives the first, and not the second
_BLOCK = 256
SHARES = ("V-measure", "Neighbours")  # from 0 to 1; the other columns are in percent


class Measures:
    """Each method gives some columns; none if `assets` lacks its corpus."""

    def __init__(self, data: Data, assets: Path) -> None:
        self.data, self.assets = data, assets
        self._hungarian: tuple[list[Document], np.ndarray, np.ndarray] | None = None

    def english(self, bundle: Bundle) -> dict[str, float]:
        benchmark = Benchmark(self.assets / ALL, self.data.index)
        return benchmark.f1s(self._answers(benchmark, bundle.scorer()))

    def multilingual(self, bundle: Bundle) -> dict[str, float]:
        """By language: the accuracy where a gold synset is a candidate."""
        figures = {}
        for path in sorted(self.assets.glob("multilingual/*/*.data.xml")):
            benchmark = Benchmark(path, self.data.index, language="")
            language = benchmark.documents[0].language
            lemmas, _ = lemmas_of(language, (), self.data.index.synset_rows)
            scorer = replace(bundle, languages=(language,), lemmas=lemmas).scorer()
            keys = self._answers(benchmark, scorer)
            score = other_languages.report(benchmark.documents, keys, scorer.inventory)
            figures[language] = 100 * score.accuracy
        return figures

    def _answers(self, benchmark: Benchmark, scorer: Scorer) -> Keys:
        """As `ewiser evaluate` answers given words."""
        vocab, data, readings = spacy.blank("en").vocab, self.data, dict[str, Reading]()
        docs = [given_doc(vocab, document) for document in benchmark.documents]
        texts = data.encoder.read(docs)
        passages = (EncodedPassage(t.words, data.narrowed(t.vectors), True) for t in texts)
        by_doc = scorer.read(passages, Settings(**GIVEN))
        for document, doc, found in zip(benchmark.documents, docs, by_doc, strict=True):
            records.replace_all(doc, on_tokens(found, select(doc).positions))
            readings.update(instance_answers(document, doc))
        return benchmark.keys(readings)

    @torch.inference_mode()
    def hungarian(self, bundle: Bundle) -> dict[str, float]:
        """All synsets are ranked. Both figures are means over the word forms."""
        if not (path := self.assets / "hungarian/hun_wsd.txt").exists():
            return {}
        self._hungarian = self._hungarian or self._targets(path)
        documents, vectors, contexts = self._hungarian
        queries = bundle.heads.queries(self.data.narrowed(vectors), self.data.narrowed(contexts))
        logits = map(bundle.heads.senses.all_logits, queries.split(_BLOCK))
        ranked = torch.cat([block.topk(_TOP).indices for block in logits]).cpu().numpy()
        forms, labels = np.array(
            [(d.mentions[0].lemma, d.mentions[0].keys[0]) for d in documents]
        ).T
        groups = [(ranked[forms == form], labels[forms == form]) for form in np.unique(forms)]
        return {
            "V-measure": fmean(v_measure(gold, ours[:, 0]) for ours, gold in groups),
            "Neighbours": fmean(
                neighbour_accuracy(rank_biased_overlaps(ours, _PERSISTENCE), gold)
                for ours, gold in groups
            ),
        }

    def _targets(self, path: Path) -> tuple[list[Document], np.ndarray, np.ndarray]:
        nlp, documents = spacy.blank("hu"), list(read_hungarian(path))
        marked = (
            replace(d, mentions=[replace(d.mentions[0], reason=no_sense.UNLABELLED)])
            for d in documents
        )
        kept, vectors, contexts = [], [], []
        texts = self.data.encoder.read(labelled_doc(nlp, document, {}) for document in marked)
        for document, (words, labels, table) in zip(documents, texts, strict=True):
            if units := [label.tokens for label in labels]:
                kept.append(document)
                vectors.append(unit_vectors(table, units))
                contexts.append(context_vectors(words, table, units))
        return kept, np.concatenate(vectors), np.concatenate(contexts)
