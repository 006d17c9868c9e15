"""The steps that project.yml runs: `python -m spacy_ewiser.cli.project STEP ...`."""

import inspect
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import spacy

from ..papers.reproduce import reproduce
from ..training.convert import convert
from ..training.export import evaluate, export
from ..training.fetch import fetch, note_source
from ..training.reference import reference
from ..training.train import encode, fit
from .running import Parser

_STEPS: tuple[Callable[..., None], ...] = (
    fetch,
    note_source,
    convert,
    encode,
    fit,
    evaluate,
    export,
    reference,
    reproduce,
)


def main(arguments: Sequence[str] | None = None) -> int:
    """Every argument of every step is a path."""
    parser = Parser(prog="ewiser project")
    commands = parser.add_subparsers(required=True, metavar="STEP")
    for step in _STEPS:
        command = commands.add_parser(step.__name__)
        names = list(inspect.signature(step).parameters)
        for name in names:
            command.add_argument(name, type=Path)
        command.set_defaults(run=lambda a, s=step, n=names: s(*(getattr(a, name) for name in n)))
    spacy.prefer_gpu()
    return parser.run(arguments)


if __name__ == "__main__":
    sys.exit(main())
