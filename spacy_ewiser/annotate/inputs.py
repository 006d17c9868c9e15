"""The files that a run reads, and opening them."""

import gzip
import hashlib
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

from ..util.files import GZIP_START, suffix

STANDARD_INPUT = "-"
KINDS = ("text", "jsonl", "conllu", "xml")
_SUFFIX_KINDS = {".xml": "xml"} | dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl")
_SUFFIX_KINDS |= dict.fromkeys((".conllu", ".conll"), "conllu")


class Input(NamedTuple):
    name: str
    kind: str

    @property
    def source(self) -> str:
        return "standard input" if self.name == STANDARD_INPUT else self.name

    @property
    def is_file(self) -> bool:
        """As opposed to a pipe, which can be read only once."""
        return self.name != STANDARD_INPUT and os.path.isfile(self.name)

    @contextmanager
    def opened(self) -> Iterator[tuple[Any, Any]]:
        """The file as it is stored, and its bytes with any gzip undone."""
        with ExitStack() as stack:
            is_piped = self.name == STANDARD_INPUT
            stored: Any = (
                sys.stdin.buffer if is_piped else stack.enter_context(open(self.name, "rb"))
            )
            is_gzip = stored.peek(2).startswith(GZIP_START)
            yield stored, stack.enter_context(gzip.open(stored)) if is_gzip else stored


def inputs(names: Sequence[str], kind: str | None) -> Iterator[Input]:
    """A folder stands for the files in and under it, by name, apart from hidden ones."""
    for name in names:
        is_folder = name != STANDARD_INPUT and os.path.isdir(name)
        for file in _walk(name, ()) if is_folder else [name]:
            if file != STANDARD_INPUT:
                os.stat(file)
            yield Input(file, kind or _SUFFIX_KINDS.get(suffix(file), "text"))


def _walk(folder: str, above: tuple[str, ...]) -> Iterator[str]:
    if (real := os.path.realpath(folder)) in above:  # a link back up
        return
    for name in sorted(name for name in os.listdir(folder) if not name.startswith(".")):
        path = os.path.join(folder, name)
        yield from _walk(path, (*above, real)) if os.path.isdir(path) else [path]


def digest_of(files: Iterator[Input]) -> str:
    """Of the files' contents, so that a copy or a new date is not a change."""
    total = hashlib.sha256()
    for file in files:
        if file.is_file:
            with open(file.name, "rb") as stored:
                total.update(hashlib.file_digest(stored, "sha256").digest())
    return total.hexdigest()
