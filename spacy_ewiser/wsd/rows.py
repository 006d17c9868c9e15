"""Turn words, their vectors and their labels into rows for the heads.

A word without a label teaches nothing: it is unlabelled, not wrong.
"""

from collections.abc import Sequence

import numpy as np

from ..heads.rows import (
    FUNCTION_TAG,
    MATCH_FACTS,
    NAME_TAG,
    OWN_COUNT,
    RIGHT,
    MatchRows,
    SenseRows,
    TagRows,
)
from ..inventory import ids
from ..inventory.lexicon import Lexicon
from ..inventory.multiwords import Match, MultiwordFinder
from ..text import no_sense
from ..text.words import Words
from ..util.ragged import Ragged, weighted_rows
from .reading import Reading

_CONTEXT_WORDS = 12  # on each side
_LONG_WORD = 6  # letters
_REASON_TAGS = {no_sense.FUNCTION_WORD: FUNCTION_TAG, no_sense.NAME: NAME_TAG}


def _pos(label: Reading) -> int:
    return ids.POS.index(label.answers[0][-1])


def unit_vectors(vectors: np.ndarray, units: Sequence[Sequence[int]]) -> np.ndarray:
    """A word's vector, or the mean of a multiword's."""
    table = vectors[[unit[0] for unit in units]]
    for row, unit in enumerate(units):
        if len(unit) > 1:
            table[row] = vectors[list(unit)].mean(axis=0, dtype=np.float32)
    return table


def context_vectors(
    words: Words, vectors: np.ndarray, units: Sequence[Sequence[int]]
) -> np.ndarray:
    """The weighted mean of the words around each unit, and in a last column their total weight.

    A rare word's own vector says little about its sentence. Longer words carry more of the topic.
    """
    lengths = np.array(
        [0 if why else len(f) for f, why in zip(words.forms, words.reasons, strict=True)]
    )
    importance = (np.minimum(lengths, _LONG_WORD) / _LONG_WORD) ** 2
    reach = np.arange(-_CONTEXT_WORDS, _CONTEXT_WORDS + 1)
    around = np.array([unit[0] for unit in units], dtype=int)[:, None] + reach
    inside = around.clip(0, len(words) - 1)
    weights = (importance[inside] * (around == inside) * (reach != 0)).astype(np.float32)
    for row, unit in enumerate(units):
        for word in unit[1:]:
            weights[row, inside[row] == word] = 0
    totals = weights.sum(axis=1, keepdims=True)
    shares = (weights / np.maximum(totals, 1e-6)).ravel()
    means = weighted_rows(vectors, inside.ravel(), np.full(len(units), len(reach)), shares)
    return np.concatenate([means, totals], axis=1, dtype=vectors.dtype)


def tag_rows(words: Words, vectors: np.ndarray, labels: Sequence[Reading]) -> TagRows:
    tags = {}
    for label in labels:
        if label.reason in _REASON_TAGS:
            tags.update(dict.fromkeys(label.tokens, _REASON_TAGS[label.reason]))
        elif label.answers and len(label.tokens) == 1:
            tags[label.tokens[0]] = _pos(label)
    tagged = [word for word in tags if not words.reasons[word]]
    return TagRows(vectors[tagged], np.array([tags[word] for word in tagged], dtype=np.int64))


def sense_rows(
    lexicon: Lexicon,
    words: Words,
    vectors: np.ndarray,
    labels: Sequence[Reading],
    prior: float = 1.0,
    counted: bool = False,
) -> SenseRows:
    """A label competes with every sense of its words' plausible lemmas in its part of speech.

    `counted` says that these labels are among the head's sense counts.
    """
    index = lexicon.index
    units, candidates = [], []
    for label in labels:
        if not label.answers:
            continue
        form = words.text(label.tokens)
        lemma = ids.key_lemma(label.sense_key or "")
        rows = lexicon.choices(form, lemma)[_pos(label)]
        right = [index.synset_ids[s] in label.answers for s in index.sense_synsets[rows[:, 0]]]
        if any(right):
            units.append(label.tokens)
            candidates.append(np.column_stack([rows, right, np.zeros_like(right)]))
    table = Ragged.of(candidates, 4)
    if counted:
        places = np.unique(table.data[:, 0], return_inverse=True)[1]
        table.data[:, OWN_COUNT] = np.bincount(places, table.data[:, RIGHT])[places]
    contexts = context_vectors(words, vectors, units)
    strength = np.full(len(units), prior, dtype=np.float32)
    tokens = np.diff([0, *(unit[0] for unit in units[1:]), len(words)])[: len(units)]
    return SenseRows(unit_vectors(vectors, units), contexts, table, strength, tokens)


def match_rows(
    lexicon: Lexicon, words: Words, vectors: np.ndarray, matches: Sequence[Match]
) -> MatchRows:
    """What the judge sees of each match. `truth` is left at zero."""
    longest: dict[int, int] = {}
    for match in matches:
        for word in match.words:
            longest[word] = max(longest.get(word, 0), len(match.words))
    ends = [(m.words[0], m.words[-1], m.words[0 if m.pos == ids.VERB else -1]) for m in matches]
    means = unit_vectors(vectors, [match.words for match in matches])
    literal = [
        lexicon.choices(words.forms[head])[match.pos]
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
        Ragged.of([lexicon.candidates(list(match.entries)) for match in matches], 2),
        Ragged.of(literal, 2),
        np.array(facts, dtype=np.float32).reshape(-1, MATCH_FACTS),
        np.array([match.entries[0] for match in matches], dtype=np.int64),
        np.zeros(len(matches), dtype=np.float32),
    )


def judged_match_rows(
    finder: MultiwordFinder, words: Words, vectors: np.ndarray, labels: Sequence[Reading]
) -> MatchRows:
    """The matches that the labels show to be right or wrong."""
    by_word = {word: label for label in labels for word in label.tokens}
    matches = finder.find(words)
    verdicts = [_verdict(match, words, by_word) for match in matches]
    rows = match_rows(finder.lexicon, words, vectors, matches)
    rows.truth[:] = [verdict is True for verdict in verdicts]
    return rows[np.flatnonzero([verdict is not None for verdict in verdicts])]


def _verdict(match: Match, words: Words, by_word: dict[int, Reading]) -> bool | None:
    touching = [by_word[word] for word in match.words if word in by_word]
    for label in touching:
        if label.tokens == match.words:
            if label.reason == no_sense.UNLABELLED:
                return None
            return bool(label.answers) and _pos(label) == match.pos
    # SemCor mostly labels a split verb and its particle apart, whatever they mean. So only a
    # preposition shows a match to be wrong: not an adverb, nor a word with no object after it.
    after = match.words[-1] + 1
    if match.gap and (after == len(words) or words.reasons[after] == no_sense.PUNCTUATION):
        return None
    if match.gap and len(touching) == 2:
        verb, particle = touching
        is_adverb = particle.answers or particle.reason == no_sense.UNLABELLED
        if is_adverb and len(particle.tokens) == 1 and verb.answers and _pos(verb) == ids.VERB:
            return None
    return False if any(label.reason != no_sense.UNLABELLED for label in touching) else None
