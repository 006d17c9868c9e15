"""What a reader yields: one document, a part of a long one, or something that it cannot read."""

from dataclasses import dataclass, replace

from ..corpora.document import Document
from .conllu import Sentence

MAX_RECORD = 20_000_000  # characters: four times the Bible
MAX_NESTING = 200
TOO_LONG = f"past the limit of {MAX_RECORD:,} characters for one record. Split it."


@dataclass(frozen=True)
class InputRecord:
    source: str
    line: int
    raw: str  # as the file has it
    content: str | list[Sentence] | Document = ""
    fields: str = ""  # a JSON object, to which the output adds the tokens
    offset: int | None = None  # in characters, of a part within its plain-text document
    fault: str = ""
    number: int = 0  # among all of the run's records
    bytes_read: int = 0  # of all inputs, for the progress bar

    def refused(self, fault: str) -> InputRecord:
        return replace(self, fault=fault)

    @property
    def message(self) -> str:
        place = f"{self.source}, line {self.line}" if self.line else self.source
        return self.fault if self.fault.startswith(self.source) else f"{place}: {self.fault}"
