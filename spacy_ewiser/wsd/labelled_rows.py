"""Rows to train the heads on. A word without a label teaches nothing: it is not wrong."""

from collections.abc import Callable, Sequence

import numpy as np

from ..heads.rows import (
    FUNCTION_TAG,
    NAME_TAG,
    OWN_COUNT,
    RIGHT,
    MatchRows,
    Rows,
    SenseRows,
    TagRows,
)
from ..inventory import ids
from ..inventory.protocol import SENSE, Inventory, Match
from ..text import no_sense
from ..text.words import Words
from ..util.ragged import Ragged
from .reading import Reading
from .rows import match_rows, unit_rows

_REASON_TAGS = {no_sense.FUNCTION_WORD: FUNCTION_TAG, no_sense.NAME: NAME_TAG}


def _pos(label: Reading) -> int:
    return ids.POS.index(label.answers[0][-1])


def tag_rows(
    _inventory: Inventory, words: Words, vectors: np.ndarray, labels: Sequence[Reading]
) -> TagRows:
    tags = {}
    for label in labels:
        if label.reason in _REASON_TAGS:
            tags.update(dict.fromkeys(label.tokens, _REASON_TAGS[label.reason]))
        elif label.answers and len(label.tokens) == 1:
            tags[label.tokens[0]] = _pos(label)
    tagged = [word for word in tags if not words.reasons[word]]
    return TagRows(vectors[tagged], np.array([tags[word] for word in tagged], dtype=np.int64))


def sense_rows(
    inventory: Inventory,
    words: Words,
    vectors: np.ndarray,
    labels: Sequence[Reading],
    prior: float = 1.0,
    counted: bool = False,
) -> SenseRows:
    """A label competes with every sense of its words' plausible lemmas in its part of speech.

    `counted` says that these labels are among the head's sense counts.
    """
    index = inventory.index
    units, candidates = [], []
    for label in labels:
        if not label.answers:
            continue
        form = words.text(label.tokens)
        lemma = ids.key_lemma(label.sense_key or "")
        rows = inventory.choices(form, lemma)[_pos(label)]
        right = [index.synset_ids[s] in label.answers for s in index.sense_synsets[rows[:, SENSE]]]
        if any(right):
            units.append(label.tokens)
            candidates.append(np.column_stack([rows, right, np.zeros_like(right)]))
    table = Ragged.of(candidates, 4)
    if counted:
        places = np.unique(table.data[:, SENSE], return_inverse=True)[1]
        table.data[:, OWN_COUNT] = np.bincount(places, table.data[:, RIGHT])[places]
    return unit_rows(words, vectors, units, table, prior)


def judged_match_rows(
    inventory: Inventory, words: Words, vectors: np.ndarray, labels: Sequence[Reading]
) -> MatchRows:
    """The matches that the labels show to be right or wrong."""
    by_word = {word: label for label in labels for word in label.tokens}
    matches = inventory.matches(words)
    verdicts = [_verdict(match, words, by_word) for match in matches]
    rows = match_rows(inventory, words, vectors, matches)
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


# By the name of the head that each is for.
ROW_BUILDERS: dict[str, Callable[[Inventory, Words, np.ndarray, Sequence[Reading]], Rows]] = {
    "senses": sense_rows,
    "tagger": tag_rows,
    "judge": judged_match_rows,
}
