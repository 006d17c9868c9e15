"""A labelled document, and putting a tokenised corpus back together as running text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import IO
from xml.etree import ElementTree

from ..text.languages import ENGLISH, differ
from ..util.errors import CorpusError

Span = tuple[int, int]

_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_JOINS_LEFT = re.compile(r"[,.;:!?)\]}%']|\.\.\.|n't|'(s|re|m|ve|d|ll)", re.IGNORECASE)
_JOINS_RIGHT = frozenset("([{$`")
_ELIDED = re.compile(r"\w+['’]")  # "l'"


@dataclass(frozen=True)
class Mention:
    """A word or a multiword. Any of `keys` is right, unless a `reason` says it has no sense."""

    spans: tuple[Span, ...]
    keys: tuple[str, ...] = ()
    reason: str | None = None
    lemma: str = ""
    pos: str = ""
    id: str = ""


@dataclass
class Document:
    name: str
    text: str = ""
    mentions: list[Mention] = field(default_factory=list)
    sentences: list[Span] = field(default_factory=list)
    language: str = ""  # where the corpus says

    @classmethod
    def from_sentences(
        cls, name: str, sentences: Iterable[Sequence[str]], language: str = ""
    ) -> tuple[Document, list[Span]]:
        """The text as a person would type it, and where each token went."""
        parts: list[str] = []
        spans, extents, length = [], [], 0
        for sentence in sentences:
            for token, spaced in _typed(sentence, elides=differ(language, ENGLISH)):
                space = " " if spaced and length else ""
                parts.append(space + token)
                length += len(parts[-1])
                spans.append((length - len(token), length))
            if sentence:
                extents.append((spans[-len(sentence)][0], length))
        return cls(name, "".join(parts), [], extents, language), spans


def _typed(sentence: Sequence[str], elides: bool) -> Iterator[tuple[str, bool]]:
    """Each token, and whether a space goes before it."""
    in_quote, wants_space = False, True
    for i, token in enumerate(sentence):
        token = _BRACKETS.get(token, token)
        if token in ("``", "''", '"'):
            in_quote = not (in_quote or token == "''" or i == len(sentence) - 1)
            yield '"', wants_space and in_quote
            wants_space = not in_quote
        else:
            spaced = wants_space and not (i and _JOINS_LEFT.fullmatch(token))
            yield "'" if token == "`" else token, spaced
            wants_space = token not in _JOINS_RIGHT and not (elides and _ELIDED.fullmatch(token))


def parse_xml(file: IO[bytes], source: str) -> ElementTree.Element:
    try:
        return ElementTree.parse(file).getroot()
    except (ElementTree.ParseError, EOFError, LookupError, ValueError) as error:
        raise CorpusError(
            f"{source} is cut off or is not well-formed XML ({error}). Fetch or export it again."
        ) from error
