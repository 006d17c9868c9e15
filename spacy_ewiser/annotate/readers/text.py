"""Records from plain text."""

import re
from collections.abc import Iterator
from typing import IO

from ..input_record import InputRecord
from .lines import refused_unless_utf8

PART = 50_000  # characters: a longer document comes in parts
_BLANK_LINE = re.compile(r"\n[^\S\n]*+\n\s*")
# The last end of a sentence, or else of a line, or else of a word, that has more text after it.
_CUTS = [
    re.compile(r"(?s).*(?:[.!?…][\"'”’)\]]*+\s++(?=[^a-z])|[。！？](?=\S))"),
    re.compile(r"(?s).*\n(?=\S)"),
    re.compile(r"(?s).*\s(?=\S)"),
]


def read_plain(stream: IO[str], source: str) -> Iterator[InputRecord]:
    """A blank line ends a document. The parts of a long one join up to it."""
    buffer, start, line, offset, has_ended = "", 0, 1, 0, False
    while not (has_ended and start == len(buffer)):
        limit = start + 2 * PART
        if len(buffer) <= limit and not has_ended:
            more = stream.read(2 * PART)
            buffer, start, has_ended = buffer[start:] + more, 0, not more
            continue
        gap = _BLANK_LINE.search(buffer, start, limit)
        text = buffer[start : gap.start() if gap else limit]
        is_last = bool(gap or limit >= len(buffer)) and len(text.rstrip()) <= PART
        if not offset and (indent := len(text) - len(text.lstrip())):
            end = start + indent
        elif is_last:
            if text := text.rstrip():
                yield refused_unless_utf8(
                    InputRecord(source, line, text, text, offset=offset or None)
                )
            end, offset = gap.end() if gap else len(buffer), 0
        else:
            cuts = (cut.match(text, PART // 2, PART + 1) for cut in _CUTS)
            text = text[: next((cut.end() for cut in cuts if cut), PART)]
            yield refused_unless_utf8(InputRecord(source, line, text, text, offset=offset))
            end, offset = start + len(text), offset + len(text)
        line, start = line + buffer.count("\n", start, end), end
