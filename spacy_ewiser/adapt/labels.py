"""Put users' labels on spaCy's tokens, and say which cannot be placed or resolved."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc

from ..corpora.document import Mention
from ..corpora.labels import Label, read_labels
from ..inventory import ids
from ..inventory.names import SynsetNames
from ..inventory.protocol import SENSE, Inventory
from ..pipeline import records
from ..pipeline.corpus import mention_tokens
from ..pipeline.docs import on_tokens, select
from ..text.words import Words
from ..training.convert import read_docs
from ..util.files import suffix
from ..wsd.reading import Reading

Report = Callable[[str], None]  # gets a line for each label that is left out


class _Unusable(Exception):
    pass


class Labeller:
    def __init__(self, nlp: Language, inventory: Inventory, report: Report) -> None:
        self.nlp, self.inventory, self.report = nlp, inventory, report
        self.index, self.names = inventory.index, SynsetNames(inventory.index)

    def docs(self, paths: Iterable[Path]) -> Iterator[Doc]:
        """Words without a label are left unlabelled."""
        for path in paths:
            if path.suffix == ".spacy":
                yield from self._stored(path)
                continue
            for text, labels in read_labels(path):
                doc = self._labelled(self.nlp.make_doc(text), labels, suffix(path) == ".xml")
                yield from [doc] if len(doc) else []

    def _stored(self, path: Path) -> Iterator[Doc]:
        path.stat()  # a missing file is not a damaged one
        for number, doc in enumerate(read_docs(path), start=1):
            for label in records.read_all(doc):
                if label.answers and self.index.synset_rows.keys().isdisjoint(label.answers):
                    self.report(f"{path}, doc {number}: the model lacks {label.answers[0]}.")
            yield doc

    def _labelled(self, doc: Doc, labels: list[Label], is_corpus: bool) -> Doc:
        """A corpus marks its words itself, so a label there cannot have slipped to another."""
        words, positions, _ = select(doc)
        word_at = {token: word for word, token in enumerate(positions)}
        spelt: dict[tuple[int, int], list] = {}
        for match in self.inventory.matches(words):
            spelt.setdefault((match.words[0], match.words[-1]), []).append(match)
        taken: dict[int, Reading] = {}
        spans = mention_tokens(doc, (Mention((label.span,)) for label in labels))
        for label, tokens in zip(labels, spans, strict=True):
            covered = tuple(word_at[token] for token in tokens if token in word_at)
            try:
                if label.fault:
                    raise _Unusable(label.fault)
                if not covered:
                    raise _Unusable("{} to {} holds no word".format(*label.span))
                if not is_corpus:
                    _check_edges(doc, label, tokens)
                matches = spelt.get((covered[0], covered[-1]), [])
                reading = self._reading(words, covered, matches, label, is_corpus)
                if any(taken.get(word, reading) != reading for word in reading.tokens):
                    raise _Unusable(f"{words.text(covered)!r} already has another label")
                taken |= dict.fromkeys(reading.tokens, reading)
            except _Unusable as fault:
                self.report(f"{label.place}: {fault}.")
        records.replace_all(
            doc, on_tokens(dict.fromkeys(taken.values()), positions), self.index.added
        )
        return doc

    def _reading(
        self, words: Words, covered: tuple[int, ...], matches: list, label: Label, is_corpus: bool
    ) -> Reading:
        index, inventory, form = self.index, self.inventory, words.text(covered)
        meanings = [self.names.resolve(name) for name in label.names]
        if not label.names or not all(meanings):
            name = next((n for n, m in zip(label.names, meanings, strict=True) if not m), "")
            raise _Unusable(f"{name!r} is no sense key, synset name, offset or ILI id of the model")
        lemma = ids.key_lemma(ids.plain_key(label.names[0])) if is_corpus else ""
        options = [(m.words, inventory.candidates(m.entries)) for m in matches]
        options.append((covered, np.concatenate(inventory.choices(form, lemma))))
        for place, candidates in options:
            senses = reversed(candidates[:, SENSE].tolist())
            keys = {index.synset_ids[index.sense_synsets[s]]: index.sense_keys[s] for s in senses}
            if own := [synset for meaning in meanings for synset in meaning if synset in keys]:
                others = [meaning[0] for meaning in meanings if len(meaning) == 1]
                return Reading.label(place, own + others, keys[own[0]])
        raise _Unusable(f"{label.names[0]} is not a sense of {form!r}")


def _check_edges(doc: Doc, label: Label, tokens: tuple[int, ...]) -> None:
    (start, end), first, last = label.span, doc[tokens[0]], doc[tokens[-1]]
    left_over = first.text[: max(0, start - first.idx)] + last.text[end - last.idx :]
    if any(map(str.isalnum, left_over)):
        whole = doc[tokens[0] : tokens[-1] + 1].text
        raise _Unusable(f"{start} to {end} is only part of {whole!r}; offsets count characters")
