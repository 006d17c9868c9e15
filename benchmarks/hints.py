"""What a context hint gains on lone words, and what a wrong one costs.

    python benchmarks/hints.py NAME.data.xml [--queries FILE ...]

The hints in data/ are model-written. The weights were chosen on hints-dev.tsv and
clear-sentences.tsv. Each document of the corpus gets an unrelated hint, and is read as raw text.
"""

import argparse
from itertools import cycle
from pathlib import Path

from timing import pipeline

from spacy_ewiser.evaluation.benchmark import Benchmark
from spacy_ewiser.pipeline.corpus import instance_answers

DATA = Path(__file__).with_name("data")


def rows(path):
    return [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()[2:]]


def hinted(nlp, pairs):
    docs = []
    for text, hint in pairs:
        docs.append(nlp.make_doc(text))
        docs[-1]._.sense_context = hint
    return list(nlp.pipe(docs))


def right_queries(nlp, path, with_hints):
    docs = hinted(nlp, [(query, hint * with_hints) for query, hint, _ in rows(path)])
    names = (doc[0]._.synset and doc[0]._.synset.name() for doc in docs)
    return sum(name in row[2].split() for name, row in zip(names, rows(path), strict=True))


def pulled_words(nlp):
    cases = rows(DATA / "clear-sentences.tsv")
    plain, pulled = (hinted(nlp, [(s, hint * on) for _, hint, s in cases]) for on in (0, 1))
    pairs = zip(cases, plain, pulled, strict=True)
    tokens = [(t, b[t.i]) for case, a, b in pairs for t in a if t.text == case[0]]
    return [a.doc.text for a, b in tokens if b._.synset not in a._.sense_group and a._.synset]


def f1(nlp, corpus, hints):
    docs = hinted(nlp, zip((document.text for document in corpus.documents), hints, strict=False))
    pairs = zip(corpus.documents, docs, strict=True)
    return corpus.f1(dict(answer for pair in pairs for answer in instance_answers(*pair)))


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--queries", type=Path, nargs="+", default=sorted(DATA.glob("hints-*")))
    parser.add_argument("--source", help="a model's folder, in place of the shipped one")
    args = parser.parse_args(arguments)
    nlp, corpus = pipeline(source=args.source), Benchmark(args.corpus)
    for path in args.queries:
        without, with_hints = (right_queries(nlp, path, on) for on in (False, True))
        print(f"{path.name}: {with_hints} of {len(rows(path))} right, and {without} without hints")
    print(f"Pulled to another meaning: {pulled_words(nlp)}")
    unrelated = [hint for _, hint, _ in rows(DATA / "hints-dev.tsv")]
    scores = [f1(nlp, corpus, cycle(unrelated[start::5])) for start in range(5)]
    print(
        f"F1 {f1(nlp, corpus, cycle([''])):.1f}, and {min(scores):.1f} to {max(scores):.1f} hinted"
    )


if __name__ == "__main__":
    main()
