"""Texts to docs in bounded memory, and records to the bytes of an output format."""

import ctypes
import gzip
import io
import platform
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc, DocBin

from ..corpora import raganato
from ..corpora.document import Document
from ..pipeline import records
from ..pipeline.corpus import given_doc, instance_answers
from ..pipeline.options import PipelineOptions
from ..pipeline.tokenising import tokenised
from ..text.escapes import visible
from . import conllu
from .input_record import InputRecord
from .readers.jsonl import Fields
from .writers import html, plain
from .writers.shards import framed

FORMATS = ("table", "jsonl", "conllu", "docbin", "html", "keys")
_KEPT_STRINGS = 100_000


@contextmanager
def forgetting(nlp: Language) -> Iterator[None]:
    """For one batch. spaCy keeps every string that it meets: let it keep only the first ones."""
    with nlp.memory_zone() if len(nlp.vocab.strings) > _KEPT_STRINGS else nullcontext():
        yield
    if platform.libc_ver()[0] == "glibc":  # which holds on to freed arrays, more with each batch
        ctypes.CDLL(None).malloc_trim(0)


class Annotated(NamedTuple):
    output: bytes
    rejects: list[InputRecord]


@dataclass(frozen=True)
class Annotator:
    pipeline: PipelineOptions
    format: str
    fields: Fields = Fields()
    origins: bool = False  # whether to say which file and line a document is from
    compressed: bool = False

    def __call__(self, batch: Sequence[InputRecord]) -> Annotated:
        nlp = self.pipeline.shared()
        checked = [record if record.fault else _checked(nlp, record) for record in batch]
        good, output = [record for record in checked if not record.fault], io.BytesIO()
        with forgetting(nlp):
            docs = nlp.pipe((_doc(nlp, record) for record in good), batch_size=len(good) + 1)
            if self.format == "docbin":
                stored = (self._with_fields(*pair) for pair in zip(docs, good, strict=True))
                output.write(framed(DocBin(store_user_data=True, docs=stored)))
            else:
                for doc, record in zip(docs, good, strict=True):
                    output.writelines(map(to_utf8, self._written(doc, record)))
        return Annotated(self.packed(output.getvalue()), [r for r in checked if r.fault])

    def packed(self, data: bytes) -> bytes:
        """Joined gzip members are one gzip file."""
        return gzip.compress(data, 6, mtime=0) if self.compressed else data

    @property
    def start(self) -> bytes:
        return self.packed(html.PAGE_START.encode() * (self.format == "html"))

    @property
    def end(self) -> bytes:
        return self.packed(html.PAGE_END.encode() * (self.format == "html"))

    def _extras(self, record: InputRecord) -> dict[str, Any]:
        extras = {"file": record.source, "line": record.line} if self.origins else {}
        return extras | ({} if record.offset is None else {"offset": record.offset})

    def _with_fields(self, doc: Doc, record: InputRecord) -> Doc:
        extras = self._extras(record) | ({"fields": record.fields} if record.fields else {})
        doc.user_data.update(
            {k: to_utf8(v).decode() if isinstance(v, str) else v for k, v in extras.items()}
        )
        return doc

    def _written(self, doc: Doc, record: InputRecord) -> Iterable[str]:
        extras = self._extras(record)
        if self.format == "jsonl":
            fields = record.fields or plain.dumps({"text": doc.text, **extras})
            return plain.jsonl(doc, fields, self.fields.output)
        if self.format == "conllu":
            extras |= {"fields": record.fields} if record.fields else {}
            opening = [visible(f"# {name} = {value}") for name, value in extras.items()]
            sentences = record.content if isinstance(record.content, list) else None
            return [conllu.write(doc, sentences, ["# newdoc"] * (not record.offset) + opening)]
        if self.format == "keys":
            return [_keys(doc, record)]
        return [html.paragraph(doc) if self.format == "html" else plain.table(doc)]


def to_utf8(text: str) -> bytes:
    """Half of a surrogate pair is written as JSON writes it."""
    return text.encode(errors="backslashreplace")


def _checked(nlp: Language, record: InputRecord) -> InputRecord:
    content = record.content
    if isinstance(content, Document):
        return record.refused(raganato.wrong_language(content, nlp.lang or ""))
    if isinstance(content, str) and len(content) > nlp.max_length:
        return record.refused(
            f"a document of {len(content):,} characters is past the pipeline's limit of "
            f"{nlp.max_length:,}. Split it, or leave out --pipeline."
        )
    return record


def _doc(nlp: Language, record: InputRecord) -> Doc:
    content = record.content
    if isinstance(content, Document):
        return given_doc(nlp.vocab, content)
    return (
        tokenised(nlp, content) if isinstance(content, str) else conllu.to_doc(nlp.vocab, content)
    )


def _keys(doc: Doc, record: InputRecord) -> str:
    if isinstance(record.content, Document):
        return plain.keys(instance_answers(record.content, doc))
    readings = (reading for reading in records.read_all(doc) if not reading.reason)
    before = list(accumulate((not token.is_space for token in doc), initial=0))
    return plain.keys((f"d{record.number:03}.t{before[r.tokens[0]]:03}", r) for r in readings)
