"""`ewiser download`: everything that is otherwise fetched on first use."""

import argparse
import sys
from pathlib import Path

from ..bundle import Bundle, shipped_model
from ..encoders.checkpoint import keep_copy, load_checkpoint
from ..encoders.encoder import Encoder
from ..errors import SettingError
from ..inventory import nltk_wordnet


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--from", dest="folder", type=Path, help="a folder with the encoder, wordnet.zip, or both")
    add("--model", type=Path, metavar="FOLDER", help="a model other than the shipped one")


def run(args: argparse.Namespace) -> None:
    spec = Bundle.load(args.model or shipped_model("en")).own_encoder
    if args.folder:
        weights = next(args.folder.rglob("model.safetensors"), None)
        wordnet = next(args.folder.rglob("wordnet.zip"), None)
        if not (weights or wordnet):
            raise SettingError(f"{args.folder} has neither model.safetensors nor wordnet.zip.")
        if weights:
            keep_copy(spec, weights.parent)
        if wordnet:
            nltk_wordnet.install(wordnet)
    load_checkpoint(spec)
    Encoder(spec).load()
    print(f"The encoder {spec.name} is ready.", file=sys.stderr)
    nltk_wordnet.shared_reader()
    print("WordNet is ready.", file=sys.stderr)
