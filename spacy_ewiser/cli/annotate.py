"""`ewiser annotate`: files, folders or standard input to senses, in any format."""

import argparse
import hashlib
import os
import sys
from collections.abc import Iterator
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import joblib

from ..annotate import outputs
from ..annotate.annotator import FORMATS, Annotator
from ..annotate.inputs import KINDS, STANDARD_INPUT, Input, digest_of, inputs
from ..annotate.readers.files import read_all
from ..annotate.readers.jsonl import Fields
from ..annotate.run import BATCH_SIZE, annotate
from ..pipeline.corpus import GIVEN
from ..util.errors import SettingError
from ..util.files import suffix
from .running import add_pipeline_options, file_path, names_a_folder, pipeline_options

_SUFFIX_FORMATS = {".jsonl": "jsonl", ".conllu": "conllu", ".spacy": "docbin", ".html": "html"}
_INPUT_SETTINGS: dict[str, dict[str, Any]] = {"conllu": {"trust_tags": True}, "xml": GIVEN}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", default=[STANDARD_INPUT], help="or folder (default: -)")
    add("--format", choices=FORMATS, help="(default: by the name of OUT, or table)")
    add("--input-format", choices=KINDS, help="(default: by file name, or text)")
    add("-o", "--output", metavar="OUT", help="(default: standard output)")
    add("--text-field", default=Fields().text, metavar="NAME", help="in JSONL (default: text)")
    add("--output-field", default=Fields().output, metavar="NAME", help="(default: tokens)")
    add("--origins", action="store_true", help="give each plain-text document's file and line")
    add = parser.add_argument_group("long runs").add_argument
    add("--workers", type=int, default=1, metavar="N", help="processes, which share the cores")
    add("--rejects", type=file_path, metavar="FILE", help="set bad records aside there, and go on")
    add("--restart", action="store_true", help="drop an unfinished run's work")
    add("--batch-size", type=int, default=BATCH_SIZE, metavar="N", help="in characters")
    add_pipeline_options(parser)


def run(args: argparse.Namespace) -> None:
    def files() -> Iterator[Input]:
        return inputs(args.files, args.input_format)

    wants_folder = names_a_folder(args.output or "")
    args.output = args.output and Path(args.output)
    kind, total_bytes = _survey(files(), args)
    workers = min(args.workers, joblib.cpu_count())
    annotator = _annotator(args, kind, workers)
    is_docbin = annotator.format == "docbin"
    if wants_folder:
        if not is_docbin:
            raise SettingError(f"{args.output} is a folder. Give -o a file's name.")
        args.output.mkdir(parents=True, exist_ok=True)
    if args.output is None or outputs.is_stream(args.output):
        if is_docbin and args.output is None and sys.stdout.isatty():
            raise SettingError("docbin is binary. Give -o OUT.spacy.")
        opened = outputs.streamed(args.output, args.rejects, is_docbin)
    else:
        setup = _setup(annotator, kind, args.batch_size) | {"input": digest_of(files())}
        path = args.output.resolve()
        opened = outputs.resumable(path, args.rejects, is_docbin, setup, args.restart)
    with opened as output:
        annotate(
            read_all(files(), annotator.fields, needs_instances=annotator.format == "keys"),
            annotator,
            output,
            total_bytes=total_bytes,
            skip_bad=bool(args.rejects),
            workers=workers,
            batch_size=args.batch_size,
        )
    if args.rejects:
        counts = f"{output.state.rejected:,} of {output.state.records:,}"
        print(f"Set aside {counts} records in {args.rejects}.", file=sys.stderr)


def _survey(files: Iterator[Input], args: argparse.Namespace) -> tuple[str, int | None]:
    """Check every file before any work. Their kind, and their size unless one is a pipe."""
    written = [path for path in (args.output, args.rejects) if path]
    if len({path.resolve() for path in written}) < len(written):
        raise SettingError("Give -o and --rejects different files.")
    existing = [path for path in written if path.exists()]
    kinds, size, has_pipe = {}, 0, False
    for file in files:
        kinds[file.kind] = file.source
        has_pipe = has_pipe or not file.is_file
        if file.is_file:
            size += os.path.getsize(file.name)
            if any(path.samefile(file.name) for path in existing):
                raise SettingError(f"{file.name} is both input and output. Give another output.")
    if not kinds:
        raise SettingError(f"There is no file in {args.files[0]}.")
    if len(kinds) > 1 and kinds.keys() & _INPUT_SETTINGS:
        mix = " and ".join(f"{kind} ({name})" for kind, name in sorted(kinds.items()))
        raise SettingError(f"The files mix {mix}. Give one kind at a time.")
    return min(kinds), None if has_pipe else size


def _annotator(args: argparse.Namespace, kind: str, workers: int) -> Annotator:
    if workers < 1 or args.batch_size < 1:
        raise SettingError("--workers and --batch-size must be 1 or more.")
    if args.text_field == args.output_field:
        raise SettingError("Give --text-field and --output-field different names.")
    pipeline = pipeline_options(args, **_INPUT_SETTINGS.get(kind, {}))
    if workers > 1:
        pipeline = replace(
            pipeline, config={"threads": joblib.cpu_count() // workers} | pipeline.config
        )
    name = str(args.output or "")
    format = args.format or _SUFFIX_FORMATS.get(suffix(name), "table")
    compressed = name.lower().endswith(".gz") and format != "docbin"  # which is compressed anyway
    return Annotator(
        pipeline, format, Fields(args.text_field, args.output_field), args.origins, compressed
    )


def _setup(annotator: Annotator, kind: str, batch_size: int) -> dict[str, str]:
    """What a run must keep if it is to resume."""
    model, settings = annotator.pipeline.identity()
    options = settings, annotator.format, annotator.fields, annotator.origins, kind, batch_size
    return {
        "model": model,
        "set of options": hashlib.sha256(repr(options).encode()).hexdigest(),
        "release": version("spacy-ewiser"),
    }
