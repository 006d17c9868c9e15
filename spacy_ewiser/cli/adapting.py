"""What `convert`, `finetune` and `add-senses` share: the model to start from, and label files."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

import spacy
from spacy.tokens import Doc

from ..bundle import MANIFEST_FILE, Bundle, model_folder
from ..encoders.encoder import Encoder
from ..errors import CorpusError, SettingError
from ..formats.escapes import visible
from ..training.labels import Labeller


def add_model_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, metavar="FOLDER", help="for the new model")
    add("--model", type=Path, metavar="FOLDER", help="to start from (default: the shipped one)")
    add("--encoder", metavar="FOLDER", help="a local copy of the model's encoder")


def add_label_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", type=Path, metavar="FILE", help="JSONL, Raganato or UFSAC XML, .spacy")
    add("--skip-bad", action="store_true", help="list the labels that cannot be used, and go on")


def starting_model(args: argparse.Namespace) -> Bundle:
    bundle = Bundle.load(model_folder(args.model))
    if bundle.lemmas:
        raise SettingError(
            f"{args.model} is bound to {bundle.languages[0]!r}, and this command reads English. "
            "Start from --model multilingual."
        )
    return bundle


def encoder_of(bundle: Bundle, args: argparse.Namespace) -> Encoder:
    spec = bundle.own_encoder
    return Encoder(replace(spec, name=args.encoder or spec.name))


def check_model_output(folder: Path) -> None:
    """Before the work, not after it."""
    is_free = not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))
    if not (is_free or (folder / MANIFEST_FILE).exists()):
        raise SettingError(f"{folder} is there already and is not a model. Give -o another folder.")


def labelled_docs(bundle: Bundle, args: argparse.Namespace) -> list[Doc]:
    nlp = spacy.blank(bundle.languages[0])
    nlp.max_length = sys.maxsize
    faults: list[str] = []
    docs = list(Labeller(nlp, bundle.heads.senses.index, faults.append).docs(args.files))
    if faults and not args.skip_bad:
        more = f" {len(faults) - 1} more labels cannot be used." if faults[1:] else ""
        raise CorpusError(f"{faults[0]}{more} --skip-bad lists each and leaves it out.")
    for fault in faults:
        print(f"Left out: {visible(fault)}", file=sys.stderr)
    return docs
