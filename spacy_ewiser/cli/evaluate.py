"""`ewiser evaluate`: score the model, or a file of answers, on a corpus."""

import argparse
from pathlib import Path

from ..corpora import raganato
from ..errors import CorpusError
from ..evaluation import answers, report
from ..inventory.index import shipped_index
from .running import add_pipeline_options, build_pipeline


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", type=Path, help="NAME.data.xml, with NAME.gold.key.txt beside it")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--raw", action="store_true", help="rebuild running text, and score end to end")
    add("--answers", type=Path, metavar="FILE", help="score this key file instead of the model")
    add_pipeline_options(parser)


def run(args: argparse.Namespace) -> None:
    index = shipped_index()
    documents = raganato.read_corpus(args.corpus, index.key_synsets)
    instances = raganato.instances(documents)
    name = args.corpus.name.partition(".")[0]
    if args.answers:
        keys = raganato.read_keys(args.answers)
        if not any(unit.id in keys for unit in instances):
            raise CorpusError(f"{args.answers} answers none of the instances in {args.corpus}.")
        print(report.table(report.report(name, instances, keys, index)))
        return
    nlp = build_pipeline(args, **({} if args.raw else answers.GIVEN))
    readings = answers.run(nlp, documents, args.raw)
    print(
        report.table(
            report.report(name, instances, report.as_keys(instances, readings, index), index)
        )
    )
    print(f"\nExpected calibration error: {report.calibration(instances, readings, index):.3f}")
