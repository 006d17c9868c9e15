"""What every command shares: errors as one line, and the options that build a pipeline."""

import argparse
import os
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

import spacy
from spacy.language import Language

from ..errors import EwiserError, SettingError, first_line
from ..formats.escapes import visible
from ..settings import PRECISIONS

_SETTINGS = ("source", "encoder", "threshold", "prior", "pos", "multiwords", "precision", "threads")


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {visible(message)} (see --help)\n")

    def run(self, arguments: Sequence[str] | None) -> int:
        """Call the chosen command's `run`, and return the exit status."""
        args = self.parse_args(arguments)
        try:
            args.run(args)
            sys.stdout.flush()
        except BrokenPipeError:
            # Python flushes standard output once more as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 141
        except KeyboardInterrupt:
            return 130
        except (EwiserError, OSError) as error:
            print(f"{self.prog}: {visible(first_line(error))}", file=sys.stderr)
            return 1
        return 0


def add_pipeline_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("pipeline").add_argument
    add("--model", dest="source", metavar="FOLDER", help="a model other than the shipped one")
    add("--encoder", metavar="FOLDER", help="a local copy of the model's encoder")
    add("--lang", default="en", help="the text's language (default: en)")
    add("--pipeline", metavar="NAME", help="a spaCy pipeline to run first on raw text")
    add("--threshold", type=float, help="give no sense below this probability (default: 0)")
    add("--prior", type=float, help="the strength of the frequency prior (default: 1)")
    add("--pos", type=lambda tags: tags.upper().split(","), help="such as NOUN,VERB (default: all)")
    add("--no-multiwords", dest="multiwords", action="store_false", default=None)
    add("--precision", choices=PRECISIONS, help="on a CPU (default: int8)")
    add("--threads", type=int, help="(default: every core that the process may use)")
    add("--gpu", action="store_true", help="use a GPU")


def build_pipeline(args: argparse.Namespace, **fixed: Any) -> Language:
    """`fixed` are the settings for a corpus, whose own tags no other pipe may overwrite."""
    if args.gpu and not spacy.prefer_gpu():
        raise SettingError("spaCy finds no GPU. Install CuPy and torch's CUDA build.")
    if args.pipeline and fixed:
        raise SettingError("--pipeline is for raw text. A corpus has its own words and tags.")
    try:
        nlp = spacy.load(args.pipeline) if args.pipeline else spacy.blank(args.lang)
    except ImportError as error:
        raise SettingError(f"spaCy cannot load the language: {first_line(error)}") from error
    if not nlp.pipe_names:
        nlp.max_length = sys.maxsize  # the limit is there for the parser's memory
    if "ewiser" in nlp.component_names:
        raise SettingError(f"{args.pipeline} has an ewiser pipe. Give its folder as --model.")
    chosen = {name: getattr(args, name) for name in _SETTINGS if getattr(args, name) is not None}
    nlp.add_pipe("ewiser", config=chosen | fixed)
    return nlp


def check_length(nlp: Language, text: str, source: str) -> str:
    if len(text) > nlp.max_length:
        raise SettingError(
            f"{source}: a document of {len(text):,} characters is past the pipeline's limit of "
            f"{nlp.max_length:,}. Split it with blank lines, or leave out --pipeline."
        )
    return text
