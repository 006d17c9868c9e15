"""Scores on a corpus in another language, whose lexicon lacks many of the right synsets."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from .. import ids
from ..corpora.document import Document
from ..corpora.raganato import Keys
from ..inventory.lexicon import Lexicon
from ..metrics import score_answers


class Row(NamedTuple):
    instances: int
    coverage: float  # the share of instances with a gold synset among their candidates
    accuracy: float  # on those
    random: float  # of a random candidate, on those
    f1: float  # on all


def report(documents: Sequence[Document], answers: Keys, lexicon: Lexicon) -> Row:
    index, gold, chances = lexicon.index, {}, {}
    for document in documents:
        for unit in (unit for unit in document.units if unit.id):
            gold[unit.id] = unit.keys
            by_pos = lexicon.choices(document.text[slice(*unit.spans[0])], unit.lemma, True)
            own = [
                rows for tag, rows in zip(ids.UNIVERSAL_POS, by_pos, strict=True) if tag == unit.pos
            ]
            synsets = (s for rows in own for s in index.sense_synsets[rows[:, 0]])
            right = [ids.offset_key(index.synset_ids[s]) in unit.keys for s in synsets]
            if any(right):
                chances[unit.id] = fmean(right)
    accuracy = score_answers({name: gold[name] for name in chances}, answers).recall
    random, f1 = fmean(chances.values() or [0]), score_answers(gold, answers).f1
    return Row(len(gold), len(chances) / max(len(gold), 1), accuracy, random, f1)


def table(name: str, row: Row) -> str:
    titles = "Coverage", "Accuracy on those", "Random on those", "F1 on all"
    figures = (f"{100 * x:{len(title)}.1f}" for title, x in zip(titles, row[1:], strict=True))
    width = max(len(name), len("Corpus"))
    return (
        f"{'Corpus':<{width}}  Instances  {'  '.join(titles)}\n"
        f"{name:<{width}}  {row.instances:9}  {'  '.join(figures)}"
    )
