"""Scores over plain values."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np


class Score(NamedTuple):
    precision: float
    recall: float
    f1: float

    @classmethod
    def of(cls, right: float, answered: int, wanted: int) -> "Score":
        total = answered + wanted
        return cls(right / max(answered, 1), right / max(wanted, 1), 2 * right / max(total, 1))


def score_answers(
    gold: Mapping[str, Collection[str]], answers: Mapping[str, Collection[str]]
) -> Score:
    """As the evaluation framework's scorer: any gold sense is right, and several answers to one
    instance share its point.
    """
    given = [(gold[name], answers[name]) for name in gold if answers.get(name)]
    right = sum(sum(sense in senses for sense in mine) / len(mine) for senses, mine in given)
    return Score.of(right, len(given), len(gold))


def calibration_error(chances: Sequence[float], right: Sequence[bool], bins: int = 10) -> float:
    """Expected calibration error, over bins of equal width."""
    places = np.minimum((np.array(chances) * bins).astype(int), bins - 1)
    gaps = np.bincount(places, weights=np.subtract(chances, right), minlength=bins)
    return float(np.abs(gaps).sum() / max(len(chances), 1))
