"""What `convert`, `finetune` and `add-senses` share: the model to start from, and label files."""

import argparse
import sys
from pathlib import Path

import spacy
from spacy.tokens import Doc

from ..adapt.labels import Labeller
from ..text.escapes import visible
from ..util.errors import CorpusError, SettingError
from ..wsd.bundle import Bundle
from ..wsd.manifest import check_replaceable, is_model, model_folder


def add_model_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, metavar="FOLDER", help="for the new model")
    add("--model", type=Path, metavar="FOLDER", help="to start from (default: that in -o, or `en`)")
    add("--encoder", metavar="FOLDER", help="a local copy of the model's encoder")


def add_label_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", type=Path, metavar="FILE", help="JSONL, Raganato or UFSAC XML, .spacy")
    add("--skip-bad", action="store_true", help="list the labels that cannot be used, and go on")


def model_to_change(args: argparse.Namespace) -> Bundle:
    """Without --model, a model in -o goes on, so that one command keeps another's work."""
    check_replaceable(args.output)
    if args.model is None and is_model(args.output):
        print(f"Going on from the model in {args.output}.", file=sys.stderr)
        return starting_model(args.output)
    return starting_model(args.model)


def starting_model(source: Path | None) -> Bundle:
    bundle = Bundle.load(model_folder(source))
    if bundle.lemmas:
        raise SettingError(
            f"{source} is bound to {bundle.languages[0]!r}, and this command reads English. "
            "Start from --model multilingual."
        )
    return bundle


def labelled_docs(bundle: Bundle, args: argparse.Namespace) -> list[Doc]:
    nlp = spacy.blank(bundle.languages[0])
    nlp.max_length = sys.maxsize
    faults: list[str] = []
    docs = list(Labeller(nlp, bundle.open_inventory(), faults.append).docs(args.files))
    if faults and not args.skip_bad:
        more = f" {len(faults) - 1} more labels cannot be used." if faults[1:] else ""
        raise CorpusError(f"{faults[0]}{more} --skip-bad lists each and leaves it out.")
    for fault in faults:
        print(f"Left out: {visible(fault)}", file=sys.stderr)
    return docs
