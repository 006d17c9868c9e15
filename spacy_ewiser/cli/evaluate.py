"""`ewiser evaluate`: score the model, or a file of answers, on a corpus."""

import argparse
from pathlib import Path
from typing import cast

from ..corpora import raganato
from ..evaluation import answers, other_languages, report
from ..inventory.index import shipped_index
from ..pipeline.component import Ewiser
from ..text.languages import ENGLISH
from ..util.errors import CorpusError
from .running import add_pipeline_options, pipeline_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", type=Path, help="NAME.data.xml, with NAME.gold.key.txt beside it")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--raw", action="store_true", help="rebuild running text, and score end to end")
    add("--answers", type=Path, metavar="FILE", help="score this key file instead of the model")
    add_pipeline_options(parser)


def run(args: argparse.Namespace) -> None:
    index = shipped_index()
    nlp = pipeline_options(args, **({} if args.raw else answers.GIVEN)).build()
    is_english = nlp.lang == ENGLISH
    known = index.key_synsets if is_english else answers.offset_keys(index)
    documents = raganato.read_corpus(args.corpus, known, nlp.lang or "")
    instances = raganato.instances(documents)
    name = args.corpus.name.partition(".")[0]
    readings = {} if args.answers else answers.run(nlp, documents, args.raw)
    keys = (
        report.as_keys(instances, readings, index)
        if is_english
        else answers.as_offset_keys(readings)
    )
    if args.answers:
        keys = raganato.read_keys(args.answers)
        if not any(unit.id in keys for unit in instances):
            raise CorpusError(f"{args.answers} answers none of the instances in {args.corpus}.")
    if not is_english:
        lexicon = cast(Ewiser, nlp.get_pipe("ewiser")).runtime.disambiguator.lexicon
        print(other_languages.table(name, other_languages.report(documents, keys, lexicon)))
        return
    print(report.table(report.report(name, instances, keys, index)))
    if readings:
        print(f"\nExpected calibration error: {report.calibration(instances, readings, index):.3f}")
