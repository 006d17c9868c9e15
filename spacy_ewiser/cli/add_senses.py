"""`ewiser add-senses`: give a model your own senses, from their glosses."""

import argparse
import sys
from pathlib import Path

from ..adapt.add_senses import add_senses
from ..adapt.senses_file import read_senses
from ..text.escapes import visible
from . import adapting


def add_arguments(parser: argparse.ArgumentParser) -> None:
    columns = "a table with lemmas, pos and gloss, and maybe examples and hypernym"
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help=columns)
    adapting.add_model_options(parser)


def _tell(message: str) -> None:
    print(visible(message), file=sys.stderr)


def run(args: argparse.Namespace) -> None:
    entries = [entry for path in args.files for entry in read_senses(path, _tell)]
    bundle = adapting.model_to_change(args)
    bundle, added = add_senses(bundle, entries, args.encoder)
    bundle.save(args.output)
    for sense in added:
        print(*map(visible, (sense.name, sense.id, sense.lexname, sense.gloss)), sep="\t")
    print(f"The model is in {args.output}.", file=sys.stderr)
