"""What each part of a recipe adds: train without it, and score the development sets.

    python benchmarks/ablation.py CONFIG CORPUS CACHE MODEL

MODEL is the recipe's own trained model. The words and their parts of speech are given.
"""

import argparse
from pathlib import Path

import spacy

from spacy_ewiser.heads.heads import MEAN
from spacy_ewiser.papers.reproduce import GIVEN_WORDS_ONLY
from spacy_ewiser.training.calibration import sense_accuracy
from spacy_ewiser.training.data import Data
from spacy_ewiser.training.recipe import Recipe
from spacy_ewiser.training.train import checkpoint_files, fitted
from spacy_ewiser.wsd.bundle import Bundle

SETS = ("semcor-dev", "semeval2015", "masc-dev", "examples-dev")
WITHOUT = {
    "no graph": {"heads.relations": []},
    "O from the sentence encoder alone": {
        "synsets.views.definition": 0,
        "synsets.views.lexname": 0,
        "synsets.views.frames": 0,
    },
    "O of 384 columns in 8 bits": {"synsets.width": 384, "synsets.bits": 8},
    "SemCor alone": {"training.senses.corpora": ["semcor", "semcor-verbs"]},
}


def show(title, heads, tests):
    cells = (f"{100 * sense_accuracy(heads, rows):.1f}" for rows in tests)
    print(f"| {title} | {' | '.join(cells)} |", flush=True)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("config", "corpus", "cache", "model"):
        parser.add_argument(name, type=Path)
    parser.add_argument(
        "--untrained", action="store_true", help="only the rows that need no training"
    )
    args = parser.parse_args(arguments)
    spacy.prefer_gpu()
    data = Data(Recipe.read(args.config), args.corpus, args.cache)
    tests = [data.rows("senses", [name]) for name in SETS]
    for rows in tests:
        rows.prior[:] = 1  # as for a user's text
    tests[-1].tokens[:] = 1000  # each example stands alone
    print(f"| | {' | '.join(f'{n} ({len(r):,})' for n, r in zip(SETS, tests, strict=True))} |")
    for title, changes in () if args.untrained else WITHOUT.items():
        config = Recipe.read(args.config, changes | GIVEN_WORDS_ONLY)
        checkpoints = checkpoint_files(data, config, args.cache / "ablation")
        show(title, fitted(data, config, checkpoints).heads, tests)

    def whole():
        return Bundle.load(args.model).heads.to(data.device)

    show("the whole recipe", whole(), tests)
    heads = whole()
    heads.topic_weights[MEAN:] = 0
    show("no second pass", heads, tests)
    heads = whole()
    heads.senses.count_prior.data.zero_()
    heads.senses.order_weight.zero_()
    show("no frequency prior", heads, tests)


if __name__ == "__main__":
    main()
