"""Scores over plain values."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import entr


class Score(NamedTuple):
    precision: float
    recall: float
    f1: float

    @classmethod
    def of(cls, right: float, answered: int, wanted: int) -> Score:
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


def v_measure(labels: np.ndarray, clusters: np.ndarray) -> float:
    """The harmonic mean of homogeneity and completeness (Rosenberg and Hirschberg, 2007)."""

    def entropy(*columns: np.ndarray) -> float:
        codes = np.column_stack([np.unique(column, return_inverse=True)[1] for column in columns])
        return entr(np.unique(codes, axis=0, return_counts=True)[1] / len(codes)).sum()

    apart = entropy(labels) + entropy(clusters)
    return 2 * (1 - entropy(labels, clusters) / apart) if apart else 1.0


def rank_biased_overlaps(rankings: np.ndarray, persistence: float) -> np.ndarray:
    """For each pair of rows, the extrapolated rank-biased overlap (Webber et al., 2010)."""
    count, depth = rankings.shape
    items = np.unique(rankings, return_inverse=True)[1].reshape(count, depth)
    seen, total = np.zeros((count, items.max() + 1), dtype=np.float32), np.zeros((count, count))
    for rank in range(depth):
        seen[np.arange(count), items[:, rank]] = 1
        # The agreement at the last rank is taken to go on for ever.
        weight = persistence**rank * (1 - persistence if rank + 1 < depth else 1)
        total += weight / (rank + 1) * (seen @ seen.T).astype(float)
    return total


def neighbour_accuracy(similarities: np.ndarray, labels: np.ndarray) -> float:
    """How often an item's nearest other item has its label. Items that tie share the vote."""
    others = np.where(np.eye(len(labels), dtype=bool), -np.inf, similarities)
    nearest = np.isclose(others, others.max(axis=1, keepdims=True))
    return float(((nearest & (labels[:, None] == labels)).sum(1) / nearest.sum(1)).mean())
