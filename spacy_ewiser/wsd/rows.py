"""What the heads see of units and matches, in use and in training alike."""

from collections.abc import Sequence

import numpy as np

from ..heads.rows import (
    MATCH_FACTS,
    MatchRows,
    SenseRows,
)
from ..inventory import ids
from ..inventory.protocol import Inventory, Match
from ..text.words import Words
from ..util.ragged import Ragged, weighted_rows

_CONTEXT_WORDS = 12  # on each side
_LONG_WORD = 6  # letters


def unit_vectors(vectors: np.ndarray, units: Sequence[Sequence[int]]) -> np.ndarray:
    """A word's vector, or the mean of a multiword's."""
    table = vectors[[unit[0] for unit in units]]
    for row, unit in enumerate(units):
        if len(unit) > 1:
            table[row] = vectors[list(unit)].mean(axis=0, dtype=np.float32)
    return table


def _importance(words: Words) -> np.ndarray:
    """Longer words carry more of the topic."""
    lengths = [0 if why else len(f) for f, why in zip(words.forms, words.reasons, strict=True)]
    return (np.minimum(lengths, _LONG_WORD) / _LONG_WORD) ** 2


def whole_context(words: Words, vectors: np.ndarray) -> np.ndarray:
    """One row as `context_vectors` gives them, of all the words."""
    weights = _importance(words)[:, None]
    mean = (weights * vectors).sum(0) / max(weights.sum(), 1e-6)
    return np.append(mean, weights.sum())[None].astype(np.float32)


def context_vectors(
    words: Words,
    vectors: np.ndarray,
    units: Sequence[Sequence[int]],
    passage_starts: np.ndarray | None = None,
) -> np.ndarray:
    """The weighted mean of the words around each unit, and in a last column their total weight.

    A rare word's own vector says little about its sentence.
    """
    importance = _importance(words)
    reach = np.arange(-_CONTEXT_WORDS, _CONTEXT_WORDS + 1)
    places = np.array([unit[0] for unit in units], dtype=int)[:, None]
    starts = np.array([0, len(words)]) if passage_starts is None else passage_starts
    following = np.searchsorted(starts, places, side="right")
    around = places + reach
    inside = around.clip(starts[following - 1], starts[following] - 1)
    weights = (importance[inside] * (around == inside) * (reach != 0)).astype(np.float32)
    for row, unit in enumerate(units):
        for word in unit[1:]:
            weights[row, inside[row] == word] = 0
    totals, counts = weights.sum(axis=1, keepdims=True), weights > 0
    shares = (weights / np.maximum(totals, 1e-6))[counts]
    means = weighted_rows(vectors, inside[counts], counts.sum(axis=1), shares)
    return np.concatenate([means, totals], axis=1, dtype=vectors.dtype)


def unit_rows(
    words: Words,
    vectors: np.ndarray,
    units: Sequence[Sequence[int]],
    candidates: Ragged,
    prior: float,
    passage_starts: np.ndarray | None = None,
) -> SenseRows:
    """What the sense head sees of each unit."""
    contexts = context_vectors(words, vectors, units, passage_starts)
    strength = np.full(len(units), prior, dtype=np.float32)
    tokens = np.diff([0, *(unit[0] for unit in units[1:]), len(words)])[: len(units)]
    return SenseRows(unit_vectors(vectors, units), contexts, candidates, strength, tokens)


def match_rows(
    inventory: Inventory, words: Words, vectors: np.ndarray, matches: Sequence[Match]
) -> MatchRows:
    """What the judge sees of each match. `truth` is left at zero."""
    longest: dict[int, int] = {}
    for match in matches:
        for word in match.words:
            longest[word] = max(longest.get(word, 0), len(match.words))
    ends = [(m.words[0], m.words[-1], m.words[0 if m.pos == ids.VERB else -1]) for m in matches]
    means = unit_vectors(vectors, [match.words for match in matches])
    literal = [
        inventory.choices(words.forms[head])[match.pos]
        for match, (_, _, head) in zip(matches, ends, strict=True)
    ]
    facts = [
        (
            *(match.pos == pos for pos in range(len(ids.POS))),
            match.gap > 0,
            match.gap / 4,
            len(match.words) > 2,
            any(words.forms[word] == "-" for word in match.words),
            match.inflected,
            min(longest[word] for word in match.words) > len(match.words),
            words.forms[match.words[-1]][0].isupper(),
            len(rows) > 0,
        )
        for match, rows in zip(matches, literal, strict=True)
    ]
    return MatchRows(
        np.concatenate([vectors[np.array(ends, dtype=int).reshape(-1, 3)], means[:, None]], axis=1),
        Ragged.of([inventory.candidates(match.entries) for match in matches], 2),
        Ragged.of(literal, 2),
        np.array(facts, dtype=np.float32).reshape(-1, MATCH_FACTS),
        np.array([match.entries[0] for match in matches], dtype=np.int64),
        np.zeros(len(matches), dtype=np.float32),
    )
