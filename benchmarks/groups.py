"""How often a sense group holds the gold sense, and how large groups are, beside supersenses.

    python benchmarks/groups.py CORPUS.spacy ...

The corpora are those of `spacy project run convert`, read as raw text. It counts the labelled words
that get a sense and have several candidates in its part of speech.
"""

import argparse
from pathlib import Path

import numpy as np
from timing import pipeline

from spacy_ewiser.pipeline import records
from spacy_ewiser.training.convert import read_docs
from spacy_ewiser.util.metrics import calibration_error


def answers(nlp, path):
    """Each ambiguous word's extensions, its rivals and its gold synsets' ids."""
    references = list(read_docs(path))
    for doc, reference in zip(nlp.pipe(d.text for d in references), references, strict=True):
        for label in (label for label in records.read_all(reference) if label.answers):
            if word := next((doc[t]._ for t in label.tokens if doc[t]._.synset), None):
                rivals = [
                    synset for synset, _ in word.senses if synset.id[-1] == word.synset_id[-1]
                ]
                if len(rivals) > 1:
                    yield word, rivals, set(label.answers)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument("--source", help="a model's folder, in place of the shipped one")
    args = parser.parse_args(arguments)
    ways = {
        "the sense alone": lambda word, rivals: [word.synset],
        "its supersense": lambda word, rivals: [
            s for s in rivals if s.lexname() == word.supersense
        ],
        "its group": lambda word, rivals: word.sense_group,
    }
    for path in args.corpora:
        found = list(answers(pipeline(source=args.source), path))
        for title, group_of in ways.items():
            groups = [(group_of(word, rivals), rivals, gold) for word, rivals, gold in found]
            right = [any(synset.id in gold for synset in group) for group, _, gold in groups]
            size = np.mean([len(group) / len(rivals) for group, rivals, _ in groups])
            print(f"{path.stem} ({len(found):,}), {title}: {np.mean(right):.1%}, size {size:.2f}")
        error = calibration_error([word.sense_group_prob for word, *_ in found], right)
        print(f"{path.stem}: the groups' calibration error is {error:.3f}", flush=True)


if __name__ == "__main__":
    main()
