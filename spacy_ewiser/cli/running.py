"""What every command shares: errors as one line, and the options that build a pipeline."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from ..pipeline.options import PipelineOptions
from ..text.escapes import visible
from ..util.errors import EwiserError, SettingError, first_line
from ..wsd.settings import PRECISIONS

_SETTINGS = (
    "source",
    "encoder",
    "threshold",
    "prior",
    "pos",
    "multiwords",
    "precision",
    "threads",
    "lexicon",
    "top_k",
    "context",
)


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {visible(message)} (see --help)\n")

    def run(self, arguments: Sequence[str] | None) -> int:
        """Call the chosen command's `run`, and return the exit status."""
        args = self.parse_args(arguments)
        if isinstance(sys.stdout, io.TextIOWrapper):  # a console may lack some characters
            sys.stdout.reconfigure(errors="backslashreplace")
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


def names_a_folder(name: str) -> bool:
    """`Path` drops a final slash."""
    return name.endswith(("/", os.sep))


def file_path(name: str) -> Path:
    if names_a_folder(name) or os.path.isdir(name):
        raise argparse.ArgumentTypeError(f"{name} is a folder. Give a file's name")
    return Path(name)


def add_pipeline_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("pipeline").add_argument
    add("--model", dest="source", metavar="FOLDER", help="or `multilingual` (default: by language)")
    add("--encoder", metavar="FOLDER", help="a local copy of the model's encoder")
    add("--lang", default="en", help="the text's language (default: en)")
    add("--lexicon", action="append", metavar="FILE", help="a tab file; repeat it to merge several")
    add("--top-k", type=int, metavar="K", help="use no lexicon, and give the K best of all synsets")
    add("--pipeline", metavar="NAME", help="a spaCy pipeline to run first on raw text")
    add(
        "--context",
        metavar="TEXT",
        help="what the texts are about, for words with little around them",
    )
    add("--threshold", type=float, help="give no sense below this probability (default: 0)")
    add("--prior", type=float, help="the strength of the frequency prior (default: 1)")
    add("--pos", type=lambda tags: tags.upper().split(","), help="such as NOUN,VERB (default: all)")
    add("--no-multiwords", dest="multiwords", action="store_false", default=None)
    add("--precision", choices=PRECISIONS, help="on a CPU (default: int8)")
    add("--threads", type=int, help="(default: every core that the process may use)")
    add("--gpu", action="store_true", help="use a GPU")


def pipeline_options(args: argparse.Namespace, **fixed: Any) -> PipelineOptions:
    """`fixed` are the settings for a corpus, whose own tags no other pipe may overwrite."""
    if args.pipeline and fixed:
        raise SettingError("--pipeline is for raw text. A corpus has its own words and tags.")
    chosen = {name: getattr(args, name) for name in _SETTINGS if getattr(args, name) is not None}
    return PipelineOptions(args.lang, args.pipeline, args.gpu, chosen | fixed)
