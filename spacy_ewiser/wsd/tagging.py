"""Each word's class, from the tagger and from any tag that it came with."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from ..heads.heads import Heads
from ..heads.rows import FUNCTION_TAG, NAME_TAG, TAG_COUNT, TagRows
from ..inventory import ids
from ..text import no_sense
from .batch import Batch
from .thresholds import Thresholds

# In the order that settles a tie.
_REASONS = (no_sense.NOT_IN_WORDNET, no_sense.NAME, no_sense.FUNCTION_WORD)
_CLASSES = {tag: [pos] for pos, tag in enumerate(ids.UNIVERSAL_POS)} | {
    "PROPN": [ids.NOUN, NAME_TAG],
    "AUX": [ids.VERB, FUNCTION_TAG],
    "NUM": [ids.NOUN, ids.ADJ, FUNCTION_TAG],
    "": list(range(TAG_COUNT)),
    "any other": [FUNCTION_TAG],
}
_NUMBERS = {tag: number for number, tag in enumerate(_CLASSES)}
_ALLOWED = np.array([np.isin(range(TAG_COUNT), classes) for classes in _CLASSES.values()])


@dataclass(frozen=True)
class Tags:
    """A row a word."""

    chances: np.ndarray  # of each class
    content: np.ndarray  # of being a content word
    allowed: np.ndarray  # the classes that a binding tag leaves
    wants_sense: np.ndarray

    @classmethod
    def of(cls, heads: Heads, batch: Batch, thresholds: Thresholds) -> Tags:
        words, is_given = batch.words, batch.is_given[:, None]
        tags = words.tags or [""] * len(words)
        numbers = np.array([_NUMBERS.get(tag, len(_NUMBERS) - 1) for tag in tags], dtype=int)
        logits = heads.calibrated_logits(TagRows(batch.vectors, numbers)).cpu().numpy()
        against = np.where(is_given, np.inf, thresholds.tag_hint)
        chances = softmax(logits - np.where(_ALLOWED[numbers], 0.0, against), axis=1)
        content = 1 - chances[:, FUNCTION_TAG] - chances[:, NAME_TAG]
        is_word = np.array([reason is None for reason in words.reasons], dtype=bool)
        is_likely = (content >= thresholds.content) & (chances[:, NAME_TAG] < thresholds.name)
        is_tagged = batch.is_given & (numbers < len(ids.POS))
        return cls(chances, content, _ALLOWED[numbers] | ~is_given, is_tagged | is_likely & is_word)

    def reasons(self, batch: Batch, places: np.ndarray, may_be_unknown: bool) -> dict[int, str]:
        """Why the words at `places` have no sense."""
        chances, own = self.chances[places], batch.words.reasons
        shares = self.content[places] * may_be_unknown, *chances.T[[NAME_TAG, FUNCTION_TAG]]
        likeliest = np.argmax(shares, axis=0).tolist()
        return {w: own[w] or _REASONS[r] for w, r in zip(places.tolist(), likeliest, strict=True)}
