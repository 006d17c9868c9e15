"""`ewiser finetune`: adapt a model to your own labels."""

import argparse
import sys

from ..adapt.finetune import finetune
from . import adapting


def add_arguments(parser: argparse.ArgumentParser) -> None:
    adapting.add_label_options(parser)
    adapting.add_model_options(parser)


def run(args: argparse.Namespace) -> None:
    bundle = adapting.model_to_change(args)
    docs = adapting.labelled_docs(bundle, args)
    outcome = finetune(bundle, docs, bundle.open_encoder(args.encoder))
    bundle.save(args.output)
    print(outcome, file=sys.stderr)
    print(
        f"The model learned from {outcome.labels:,} labels, and is in {args.output}.",
        file=sys.stderr,
    )
