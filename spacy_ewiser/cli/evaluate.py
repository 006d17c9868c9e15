"""`ewiser evaluate`: score the model, or a file of answers, on a corpus."""

import argparse
from pathlib import Path
from typing import cast

from ..corpora import raganato
from ..evaluation import other_languages, report
from ..evaluation.benchmark import Benchmark
from ..pipeline.component import Ewiser
from ..pipeline.corpus import GIVEN
from ..util.errors import CorpusError
from .running import add_pipeline_options, pipeline_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", type=Path, help="NAME.data.xml, with NAME.gold.key.txt beside it")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--raw", action="store_true", help="rebuild running text, and score end to end")
    add("--answers", type=Path, metavar="FILE", help="score this key file instead of the model")
    add_pipeline_options(parser)


def run(args: argparse.Namespace) -> None:
    nlp = pipeline_options(args, **({} if args.raw else GIVEN)).build()
    corpus = Benchmark(args.corpus, language=nlp.lang or "")
    readings = {} if args.answers else corpus.run(nlp, args.raw)
    keys = raganato.read_keys(args.answers) if args.answers else corpus.keys(readings)
    if args.answers and not any(mention.id in keys for mention in corpus.instances):
        raise CorpusError(f"{args.answers} answers none of the instances in {args.corpus}.")
    if not corpus.is_english:
        inventory = cast(Ewiser, nlp.get_pipe("ewiser")).runtime.scorer.inventory
        score = other_languages.report(corpus.documents, keys, inventory)
        print(other_languages.table(corpus.name, score))
        return
    print(report.table(corpus.scores(keys)))
    if readings:
        print(f"\nExpected calibration error: {corpus.calibration_error(readings):.3f}")
