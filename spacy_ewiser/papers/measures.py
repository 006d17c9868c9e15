"""The figures in the papers' tables, for a trained bundle, from cached vectors."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np
import spacy
import torch

from ..corpora import raganato
from ..corpora.document import Document
from ..evaluation import answers, other_languages, report
from ..inventory.multilingual.omw import lemmas_of
from ..pipeline import records
from ..pipeline.docs import given_doc, labelled_doc, on_tokens, select
from ..pipeline.model import disambiguator_of
from ..text import no_sense
from ..training.data import Data
from ..util.metrics import neighbour_accuracy, rank_biased_overlaps, v_measure
from ..wsd.bundle import Bundle
from ..wsd.disambiguator import Disambiguator
from ..wsd.reading import Reading
from ..wsd.rows import context_vectors, unit_vectors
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
        index = self.data.index
        documents = raganato.read_corpus(
            self.assets / "english/ALL/ALL.data.xml", index.key_synsets
        )
        instances = raganato.instances(documents)
        readings = dict(self._answers(documents, Disambiguator(bundle.heads)))
        rows = report.report("ALL", instances, report.as_keys(instances, readings, index), index)
        return {title: 100 * row.score.f1 for title, row in rows.items()}

    def multilingual(self, bundle: Bundle) -> dict[str, float]:
        """By language: the accuracy where a gold synset is a candidate."""
        figures = {}
        for path in sorted(self.assets.glob("multilingual/*/*.data.xml")):
            documents = raganato.read_corpus(path, answers.offset_keys(self.data.index))
            language = documents[0].language
            lemmas, _ = lemmas_of(language, (), self.data.index.synset_rows)
            reader = disambiguator_of(replace(bundle, languages=(language,), lemmas=lemmas))
            keys = answers.as_offset_keys(dict(self._answers(documents, reader)))
            figures[language] = (
                100 * other_languages.report(documents, keys, reader.lexicon).accuracy
            )
        return figures

    def _answers(
        self, documents: Sequence[Document], reader: Disambiguator
    ) -> Iterator[tuple[str, Reading]]:
        """As `ewiser evaluate` answers given words."""
        vocab = spacy.blank("en").vocab
        docs = [given_doc(vocab, document) for document in documents]
        texts = self.data.encode(docs)
        for document, doc, (words, _, vectors) in zip(documents, docs, texts, strict=True):
            found = reader.read(words, self.data.narrowed(vectors), Settings(**answers.GIVEN))
            records.replace_all(doc, on_tokens(found, select(doc).positions))
            yield from answers.instance_answers(document, doc)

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
        texts = self.data.encode(labelled_doc(nlp, document, {}) for document in marked)
        for document, (words, labels, table) in zip(documents, texts, strict=True):
            if units := [label.tokens for label in labels]:
                kept.append(document)
                vectors.append(unit_vectors(table, units))
                contexts.append(context_vectors(words, table, units))
        return kept, np.concatenate(vectors), np.concatenate(contexts)
