"""The records of all of a run's inputs, each by its kind's reader."""

import io
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from gzip import BadGzipFile

from ...corpora import raganato
from ...util.errors import CorpusError, first_line
from ...util.files import text_stream
from ..input_record import InputRecord
from ..inputs import Input
from .conllu import read_conllu
from .jsonl import Fields, read_jsonl
from .text import read_plain


def read_all(
    files: Iterable[Input], fields: Fields, needs_instances: bool
) -> Iterator[InputRecord]:
    number = before = 0
    for file in files:
        with file.opened() as (stored, data):
            tell = stored.tell if file.is_file else int
            for record in _with_file_faults(
                _read(data, file, fields, needs_instances), file.source
            ):
                yield replace(record, number=number, bytes_read=before + tell())
                number += 1
            before += tell()


def _read(
    data: io.BufferedReader, file: Input, fields: Fields, needs_instances: bool
) -> Iterator[InputRecord]:
    if file.kind == "xml":
        documents = raganato.read_documents(data, file.source)
        if needs_instances:
            raganato.check_instances(documents, file.source)
        yield from (InputRecord(file.source, 0, repr(document), document) for document in documents)
        return
    text = text_stream(data, file.source)
    try:
        if file.kind == "jsonl":
            yield from read_jsonl(text, file.source, fields)
        else:
            yield from {"text": read_plain, "conllu": read_conllu}[file.kind](text, file.source)
    finally:
        if not data.closed:
            text.detach()  # or it would close standard input


def _with_file_faults(records: Iterator[InputRecord], source: str) -> Iterator[InputRecord]:
    line = 1
    try:
        for record in records:
            yield record
            line = record.line + record.raw.rstrip().count("\n") + 1 if record.line else 0
    except (EOFError, BadGzipFile, zlib.error) as error:
        fault = f"from here on, the gzip file is cut off or damaged ({first_line(error)})."
        yield InputRecord(source, line, "", fault=fault)
    except CorpusError as error:
        yield InputRecord(source, 0, "", fault=str(error))
