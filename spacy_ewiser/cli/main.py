"""The `ewiser` command's parser."""

from collections.abc import Sequence
from importlib.metadata import version

from . import add_senses, annotate, convert, download, evaluate, explain, finetune
from .running import Parser


def main(arguments: Sequence[str] | None = None) -> int:
    parser = Parser(prog="ewiser", description="Give each word its WordNet 3.0 sense.")
    parser.add_argument("--version", action="version", version=version("spacy-ewiser"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (annotate, evaluate, explain, download, convert, finetune, add_senses):
        summary = (module.__doc__ or "").partition(": ")[2]
        name = module.__name__.rpartition(".")[2].replace("_", "-")
        command = commands.add_parser(name, help=summary, description=summary)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser.run(arguments)
