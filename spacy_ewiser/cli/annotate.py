"""`ewiser annotate`: files or standard input to senses, in any format."""

import argparse
import io
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path
from typing import IO, Any

from spacy.language import Language
from spacy.tokens import Doc, DocBin
from tqdm import tqdm

from ..corpora import conllu as conllu_corpus
from ..corpora import raganato
from ..corpora.document import Document
from ..errors import SettingError
from ..evaluation.answers import GIVEN, instance_answers
from ..files import decode, replacing
from ..formats import conllu, html, plain
from ..pipeline import records
from ..pipeline.docs import given_doc
from .running import add_pipeline_options, build_pipeline, check_length

FORMATS = ("table", "jsonl", "conllu", "docbin", "html", "keys")
_SUFFIX_FORMATS = {".jsonl": "jsonl", ".conllu": "conllu", ".spacy": "docbin", ".html": "html"}
_INPUT_SETTINGS: dict[str, dict[str, Any]] = {
    "text": {},
    "conllu": {"trust_tags": True},
    "xml": GIVEN,
}
_BATCH_DOCS = 128

# Each doc travels with what it was read from, where a format needs that to write it.
Origin = Document | list[conllu_corpus.Sentence] | None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", default=["-"], help="(default: standard input)")
    add("--format", choices=FORMATS, help="(default: by the name of OUT, or table)")
    add("--input-format", choices=list(_INPUT_SETTINGS), help="(default: by file name, or text)")
    add("-o", "--output", type=Path, metavar="OUT", help="(default: standard output)")
    add_pipeline_options(parser)


def run(args: argparse.Namespace) -> None:
    kinds = {args.input_format or _kind(name) for name in args.files}
    if len(kinds) > 1:
        raise SettingError(f"The files mix {' and '.join(sorted(kinds))}. Give one kind at a time.")
    kind = kinds.pop()
    format = args.format or _SUFFIX_FORMATS.get(args.output.suffix if args.output else "", "table")
    if format == "docbin" and args.output is None and sys.stdout.isatty():
        raise SettingError("docbin is binary. Give -o OUT.spacy.")
    for path in (Path(name) for name in args.files if name != "-"):
        path.stat()  # fail now, not after the files before it
        if args.output and args.output.exists() and args.output.samefile(path):
            raise SettingError(f"{path} is both input and output. Give -o another file.")
    nlp = build_pipeline(args, **_INPUT_SETTINGS[kind])
    inputs = (item for name in args.files for item in _read(nlp, name, kind))
    docs = nlp.pipe(inputs, as_tuples=True, batch_size=_BATCH_DOCS)
    with _opened(args.output) as out:
        for chunk in _written(tqdm(docs, unit=" docs", disable=None, delay=5), format):
            out.write(chunk.encode() if isinstance(chunk, str) else chunk)


def _kind(name: str) -> str:
    suffix = Path(name).suffix.lower()[1:]
    return suffix if suffix in _INPUT_SETTINGS else "text"


def _read(nlp: Language, name: str, kind: str) -> Iterator[tuple[Any, Origin]]:
    source = "standard input" if name == "-" else name
    data = sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()
    if kind == "xml":
        for document in raganato.read_documents(io.BytesIO(data), source):
            yield given_doc(nlp.vocab, document), document
    elif kind == "conllu":
        for sentences in conllu_corpus.read_documents(decode(data, source), source):
            yield conllu.to_doc(nlp.vocab, sentences), sentences
    else:
        for text in re.split(r"\n\s*\n", decode(data, source)):
            if text.strip():
                yield check_length(nlp, text.strip(), source), None


def _written(docs: Iterable[tuple[Doc, Origin]], format: str) -> Iterator[str | bytes]:
    if format == "docbin":
        yield DocBin(store_user_data=True, docs=(doc for doc, _ in docs)).to_bytes()
    elif format == "html":
        yield html.PAGE_START
        yield from (html.paragraph(doc) for doc, _ in docs)
        yield html.PAGE_END
    elif format == "conllu":
        yield from (conllu.write(doc, o if isinstance(o, list) else None) for doc, o in docs)
    elif format == "keys":
        yield from (_keys(doc, origin, number) for number, (doc, origin) in enumerate(docs))
    else:
        yield from ((plain.jsonl if format == "jsonl" else plain.table)(doc) for doc, _ in docs)


def _keys(doc: Doc, origin: Origin, number: int) -> str:
    if isinstance(origin, Document):
        return plain.keys(instance_answers(origin, doc))
    readings = (reading for reading in records.read_all(doc) if not reading.reason)
    words_before = list(accumulate((not token.is_space for token in doc), initial=0))
    return plain.keys((f"d{number:03}.t{words_before[r.tokens[0]]:03}", r) for r in readings)


@contextmanager
def _opened(path: Path | None) -> Iterator[IO[bytes]]:
    """A file is replaced only by a complete one. A device or a named pipe is written to."""
    if path is None:
        yield sys.stdout.buffer
    elif path.exists() and not path.is_file():
        with path.open("wb") as out:
            yield out
    else:
        with replacing(path.resolve()) as scratch, scratch.open("wb") as out:
            yield out
