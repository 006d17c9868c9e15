"""`ewiser explain`: how each candidate of a word scored."""

import argparse
import os
from typing import cast

from ..pipeline.component import Ewiser
from ..text.escapes import visible
from ..util.errors import SettingError
from ..util.files import decode
from .running import add_pipeline_options, pipeline_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text")
    parser.add_argument("word", help="as the text writes it; each occurrence is explained")
    parser.add_argument("--neighbours", type=int, default=3, help="to show for each candidate")
    add_pipeline_options(parser)


def run(args: argparse.Namespace) -> None:
    if args.neighbours < 0:
        raise SettingError("--neighbours must be 0 or more.")
    nlp = pipeline_options(args).build()
    doc = nlp(decode(os.fsencode(args.text), "The text"))
    wanted = [token.lower_ for token in nlp.make_doc(decode(os.fsencode(args.word), "The word"))]
    lowered = [token.lower_ for token in doc]
    tokens = [t for t in doc if wanted and lowered[t.i : t.i + len(wanted)] == wanted]
    if not tokens:
        raise SettingError(f"The text has no word {args.word!r}. Give it as the text writes it.")
    explanations = map(cast(Ewiser, nlp.get_pipe("ewiser")).explain, tokens)
    print(visible("\n\n".join(e.format(args.neighbours) for e in explanations), keep="\n"))
