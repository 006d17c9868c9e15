"""`ewiser download`: everything that is otherwise fetched on first use."""

import argparse
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from ..encoders.checkpoint import keep_copy, keep_files, load_checkpoint
from ..encoders.protocol import EncoderSpec
from ..encoders.transformer import TransformerEncoder
from ..inventory import nltk_wordnet
from ..inventory.multilingual import omw
from ..text.languages import ENGLISH
from ..util.errors import EncoderError, EwiserError, SettingError, WordNetError, first_line
from ..wsd.bundle import Bundle
from ..wsd.manifest import MULTILINGUAL, model_folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--from", dest="folder", type=Path, help="a folder with encoders, wordnet.zip or lexicons")
    add("--model", type=Path, metavar="FOLDER", help="a model other than the shipped ones")
    add("--lang", help="only what this language needs (default: everything)")


def run(args: argparse.Namespace) -> None:
    """It fails without what the chosen language needs. The rest is reported."""
    language = args.lang or ENGLISH
    bundle = Bundle.load(model_folder(args.model, language))
    specs = [bundle.own_encoder]
    keep_files(specs[0], bundle.encoder_files)
    if bundle.space and bundle.space.sentence_encoder:
        specs.append(bundle.space.sentence_encoder)  # for add-senses
    extras: dict[str, Callable] = {spec.name: partial(load_checkpoint, spec) for spec in specs[1:]}
    if not (args.lang or args.model):
        specs.append(Bundle.load(model_folder(MULTILINGUAL)).own_encoder)
        extras[specs[-1].name] = partial(_prepare, specs[-1])
        extras["The Open Multilingual Wordnet"] = _download_lexicons
    if args.folder:
        _copy(args.folder, specs)
    _prepare(specs[0])
    print(f"The encoder {specs[0].name} is ready.", file=sys.stderr)
    nltk_wordnet.shared_reader()
    print("WordNet is ready.", file=sys.stderr)
    if language != ENGLISH and not bundle.lemmas:
        omw.lemmas_of(language, (), bundle.heads.senses.index.synset_rows)
        print(f"The lexicon for {language!r} is ready.", file=sys.stderr)
    for name, fetch in () if args.folder else extras.items():
        try:
            fetch()
            print(f"{name} is ready.", file=sys.stderr)
        except EwiserError as error:
            print(f"{name} is not ready: {first_line(error)}", file=sys.stderr)


def _prepare(spec: EncoderSpec) -> None:
    load_checkpoint(spec)
    TransformerEncoder(spec).load()


def _download_lexicons() -> None:
    if fault := omw.download():
        raise WordNetError(f"{fault}.")


def _copy(folder: Path, specs: list[EncoderSpec]) -> None:
    checkpoints = sorted(path.parent for path in folder.rglob("model.safetensors"))
    wordnet, lexicons = next(folder.rglob("wordnet.zip"), None), omw.keep_copies(folder)
    if not (checkpoints or wordnet or lexicons):
        raise SettingError(f"{folder} has no model.safetensors, wordnet.zip or lexicon.")
    if wordnet:
        nltk_wordnet.install(wordnet)
    copied = [_copy_encoder(checkpoint, specs) for checkpoint in checkpoints]
    if checkpoints and not any(copied):
        keep_copy(specs[0], checkpoints[0])  # for its error


def _copy_encoder(checkpoint: Path, specs: list[EncoderSpec]) -> bool:
    for spec in specs:
        with suppress(EncoderError):
            keep_copy(spec, checkpoint)
            print(f"Copied {spec.name} from {checkpoint}.", file=sys.stderr)
            return True
    return False
