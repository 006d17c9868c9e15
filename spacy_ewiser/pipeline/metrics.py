"""Score predicted docs against labelled ones. Unlabelled words count neither way."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from spacy.tokens import Doc
from spacy.training import Example

from ..text import no_sense
from ..util.metrics import Score
from ..wsd.reading import Reading
from . import records
from .docs import reference_labels

_LEAST_CHANCE = 1e-6  # so that a label which is no candidate has a finite loss


def senses_by_token(doc: Doc) -> dict[int, Reading]:
    return {t: r for r in records.read_all(doc) if not r.reason for t in r.tokens}


def answer(senses: Mapping[int, Reading], tokens: Sequence[int]) -> Reading | None:
    """A labelled word may be several tokens; its answer is that of the first that has one."""
    return next((senses[token] for token in tokens if token in senses), None)


def score_examples(examples: Iterable[Example], **kwargs: Any) -> dict[str, float | None]:
    """`sense_*`: the right synset. `has_sense_*`: which words have one. `multiword_*`: the exact
    tokens of each multiword.
    """
    counts: Counter[tuple[str, str]] = Counter()

    def count(task: str, wanted: bool, answered: bool, right: bool) -> None:
        counts.update({(task, "wanted"): +wanted, (task, "answered"): +answered})
        counts[task, "right"] += wanted and answered and right

    for example in examples:
        senses = senses_by_token(example.predicted)
        labels = [
            label for label in reference_labels(example) if label.reason != no_sense.UNLABELLED
        ]
        for label in labels:
            found = answer(senses, label.tokens)
            if label.answers:
                count(
                    "sense", True, bool(found), bool(found and found.synset_ids[0] in label.answers)
                )
            count("has_sense", bool(label.answers), bool(found), True)
        labelled = {token for label in labels for token in label.tokens}
        wanted = {label.tokens for label in labels if label.answers and len(label.tokens) > 1}
        answered = {r.tokens for t, r in senses.items() if len(r.tokens) > 1 and t in labelled}
        for tokens in wanted | answered:
            count("multiword", tokens in wanted, tokens in answered, True)

    scores: dict[str, float | None] = {}
    for task in ("sense", "has_sense", "multiword"):
        score = Score.of(*(counts[task, part] for part in ("right", "answered", "wanted")))
        for suffix, value in zip("prf", score, strict=True):
            scores[f"{task}_{suffix}"] = value if counts[task, "wanted"] else None
    return scores


def label_loss(
    examples: Sequence[Example], scores: Sequence[Sequence[Reading]]
) -> tuple[float, list[list[np.ndarray]]]:
    losses, gradients = [], []
    for example, readings in zip(examples, scores, strict=True):
        gradients.append([np.zeros(len(reading.synset_ids)) for reading in readings])
        place_of = {token: place for place, r in enumerate(readings) for token in r.tokens}
        for label in (x for x in reference_labels(example) if x.answers and x.tokens):
            place = place_of[label.tokens[0]]
            is_right = np.array([s in label.answers for s in readings[place].synset_ids], bool)
            chance = max(float(is_right @ readings[place].probabilities), _LEAST_CHANCE)
            losses.append(-np.log(chance))
            gradients[-1][place] -= is_right / chance
    count = max(len(losses), 1)
    return float(sum(losses) / count), [[g / count for g in part] for part in gradients]
