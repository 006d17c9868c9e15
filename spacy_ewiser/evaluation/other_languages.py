"""Scores on a corpus in another language, whose lexicon lacks many of the right synsets."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from ..corpora.document import Document
from ..corpora.raganato import Keys
from ..inventory import ids
from ..inventory.protocol import SENSE, Inventory
from ..util.metrics import score_answers


class LanguageScore(NamedTuple):
    instances: int
    coverage: float  # the share of instances with a gold synset among their candidates
    accuracy: float  # on those
    random: float  # of a random candidate, on those
    f1: float  # on all


def report(documents: Sequence[Document], answers: Keys, inventory: Inventory) -> LanguageScore:
    index, gold, chances = inventory.index, {}, {}
    for document in documents:
        for mention in (mention for mention in document.mentions if mention.id):
            gold[mention.id] = mention.keys
            by_pos = inventory.choices(document.text[slice(*mention.spans[0])], mention.lemma, True)
            own = [
                rows
                for tag, rows in zip(ids.UNIVERSAL_POS, by_pos, strict=True)
                if tag == mention.pos
            ]
            synsets = (s for rows in own for s in index.sense_synsets[rows[:, SENSE]])
            right = [ids.offset_key(index.synset_ids[s]) in mention.keys for s in synsets]
            if any(right):
                chances[mention.id] = fmean(right)
    accuracy = score_answers({name: gold[name] for name in chances}, answers).recall
    random, f1 = fmean(chances.values() or [0]), score_answers(gold, answers).f1
    return LanguageScore(len(gold), len(chances) / max(len(gold), 1), accuracy, random, f1)


def table(name: str, row: LanguageScore) -> str:
    titles = "Coverage", "Accuracy on those", "Random on those", "F1 on all"
    figures = (f"{100 * x:{len(title)}.1f}" for title, x in zip(titles, row[1:], strict=True))
    width = max(len(name), len("Corpus"))
    return (
        f"{'Corpus':<{width}}  Instances  {'  '.join(titles)}\n"
        f"{name:<{width}}  {row.instances:9}  {'  '.join(figures)}"
    )
