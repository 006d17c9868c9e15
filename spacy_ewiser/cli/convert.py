"""`ewiser convert`: labels to a DocBin, for `spacy train` or `ewiser finetune`."""

import argparse
import sys
from pathlib import Path

from ..pipeline import records
from ..training.convert import save_docs
from ..util.errors import CorpusError, SettingError
from .adapting import add_label_options, labelled_docs, starting_model
from .running import file_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_label_options(parser)
    parser.add_argument("-o", "--output", type=file_path, required=True, metavar="OUT.spacy")
    parser.add_argument("--model", type=Path, metavar="FOLDER", help="whose added senses to allow")


def run(args: argparse.Namespace) -> None:
    if args.output.exists() and any(map(args.output.samefile, args.files)):
        raise SettingError(f"{args.output} is both input and output. Give -o another file.")
    docs = labelled_docs(starting_model(args.model), args)
    count = sum(bool(label.answers) for doc in docs for label in records.read_all(doc))
    if not count:
        raise CorpusError(f"{args.files[0]} has no label that can be used.")
    save_docs(args.output, docs)
    print(f"{count:,} labels in {len(docs):,} docs are in {args.output}.", file=sys.stderr)
