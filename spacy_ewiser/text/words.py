"""A text as the model sees it: normalised words, without white space or addresses."""

import math
import unicodedata
from bisect import bisect_right
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from . import no_sense

MAX_WORD_LENGTH = 100  # above WordNet's longest lemma, and few enough pieces for a window
TERMINALS = frozenset((".", "!", "?", "...", "。", "؟", "۔", "।"))
_CLOSERS = TERMINALS | {'"', "'", ")", "]"}
_TYPOGRAPHY = str.maketrans("‘’‚‛ʼ`“”„‟«»‐‑−_", "''''''\"\"\"\"\"\"--- ")
_INVISIBLE = ("Cc", "Cf")


@lru_cache(maxsize=100_000)
def normalise(text: str) -> tuple[str, str | None]:
    """A token's plain form, and the reason why it has no sense if its characters tell."""
    form = unicodedata.normalize("NFKC", text.replace("´", "'")).translate(_TYPOGRAPHY)
    parts = (
        "".join(c for c in part if unicodedata.category(c) not in _INVISIBLE)
        for part in form.replace("''", '"').split()
    )
    form = " ".join(filter(None, parts))
    if not form:
        return "", no_sense.PUNCTUATION if "_" in text else no_sense.SPACE
    if any(map(str.isalpha, form)):
        return form, None
    return form, no_sense.NUMBER if any(map(str.isdigit, form)) else no_sense.PUNCTUATION


@dataclass
class Words:
    """Parallel lists, an item a word. `tags` and `lemmas` are None if nobody supplied any."""

    forms: list[str] = field(default_factory=list)
    spaces: list[bool] = field(default_factory=list)
    reasons: list[str | None] = field(default_factory=list)
    sentence_ends: list[int] = field(default_factory=list)
    tags: list[str] | None = None
    lemmas: list[str] | None = None

    @classmethod
    def joined(cls, parts: Sequence[Words]) -> Words:
        if len(parts) == 1:
            return parts[0]
        whole = cls(tags=[], lemmas=[])
        assert whole.tags is not None and whole.lemmas is not None
        for part in parts:
            whole.sentence_ends += [len(whole) + end for end in part.sentence_ends]
            whole.forms += part.forms
            whole.spaces += part.spaces
            whole.reasons += part.reasons
            whole.tags += part.tags or [""] * len(part)
            whole.lemmas += part.lemmas or [""] * len(part)
        return whole

    def __len__(self) -> int:
        return len(self.forms)

    def sentences(self) -> Iterator[tuple[int, int]]:
        return zip([0, *self.sentence_ends], self.sentence_ends, strict=False)

    def text(self, words: Iterable[int]) -> str:
        return "".join(self.forms[word] + " " * self.spaces[word] for word in words).rstrip()

    def cut(self, start: int, end: int) -> Words:
        part, ends = slice(start, end), self.sentence_ends
        inner_ends = ends[bisect_right(ends, start) : bisect_right(ends, end - 1)]
        return Words(
            self.forms[part],
            self.spaces[part],
            self.reasons[part],
            [stop - start for stop in (*inner_ends, end)],
            self.tags and self.tags[part],
            self.lemmas and self.lemmas[part],
        )


def select_words(
    texts: Sequence[str],
    spaces: Sequence[bool],
    addresses: Container[int] = (),
    sentence_starts: Container[int] = (),
) -> tuple[Words, list[int], dict[int, str]]:
    """The words among some tokens, their token indices, and why each other token is left out.

    What is left out never reaches the encoder, so it cannot change how the rest is read.
    """
    words, left_out = Words(), {}
    positions: list[int] = []
    ends = words.sentence_ends
    in_address = False
    for i, (text, space) in enumerate(zip(texts, spaces, strict=True)):
        if len(text) <= MAX_WORD_LENGTH:
            form, reason = normalise(text)
        else:
            form, reason = "", no_sense.SPACE if text.isspace() else no_sense.NOT_IN_WORDNET
        # A tokenizer may split an odd URL, which then runs on to the next white space.
        is_last_mark = reason == no_sense.PUNCTUATION and (space or i + 1 == len(texts))
        in_address = "://" in text or (in_address and reason != no_sense.SPACE and not is_last_mark)
        if in_address or i in addresses:
            form, reason = "", no_sense.ADDRESS
        in_address = in_address and not space
        count = len(positions)
        if i in sentence_starts and count and ends[-1:] != [count]:
            ends.append(count)
        if not form:
            left_out[i] = reason or no_sense.SPACE
            if count:
                words.spaces[-1] = True
                if text.count("\n") > 1 and ends[-1:] != [count]:
                    ends.append(count)
            continue
        trails = ends and ends[-1] == count and not words.spaces[-1] and i not in sentence_starts
        if trails and form in _CLOSERS:
            ends[-1] += 1
        elif form in TERMINALS:
            ends.append(count + 1)
        words.forms.append(form)
        words.spaces.append(space)
        words.reasons.append(reason)
        positions.append(i)
    if positions and ends[-1:] != [len(positions)]:
        ends.append(len(positions))
    return words, positions, left_out


def pack(ends: Sequence[int], limit: int) -> list[tuple[int, int]]:
    """Cut `range(ends[-1])` into even runs of at most `limit`, at one of `ends` where it can."""
    runs = []
    start, total = 0, ends[-1] if len(ends) else 0
    while start < total:
        left = total - start
        goal = start + math.ceil(left / math.ceil(left / limit))
        options = ends[bisect_right(ends, start) : bisect_right(ends, start + limit)]
        end = min(options, key=lambda option: abs(option - goal), default=goal)
        runs.append((start, end))
        start = end
    return runs
