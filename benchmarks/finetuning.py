"""What `ewiser finetune` gains from 200 labels of a MASC genre, and what it costs on ALL.

    python benchmarks/finetuning.py ASSETS GENRE...

Every other document gives the labels. The rest are scored, as raw text, on the same lemmas.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import pipeline

from spacy_ewiser.corpora.masc import read_masc
from spacy_ewiser.evaluation.benchmark import ALL, Benchmark
from spacy_ewiser.inventory import ids
from spacy_ewiser.inventory.index import shipped_index
from spacy_ewiser.pipeline.corpus import GIVEN, mention_tokens

LABELS = 200
INDEX = shipped_index()


def split(documents):
    """Lines of JSONL, and for each other document the labels to score."""
    mentions = [(d, u) for d in documents[::2] for u in d.mentions]
    chosen = random.Random(0).sample(mentions, min(LABELS, len(mentions)))
    lines = []
    for document in documents[::2]:
        own = [u for d, u in chosen if d is document]
        spans = [{"start": u.spans[0][0], "end": u.spans[0][1], "label": u.keys} for u in own]
        lines.append(json.dumps({"text": document.text, "spans": spans}))
    lemmas = {lemma_of(mention) for _, mention in chosen}
    return lines, [(d, [u for u in d.mentions if lemma_of(u) in lemmas]) for d in documents[1::2]]


def genre_of(assets, genre):
    masc = read_masc(assets / "masc/masc.zip", INDEX.key_synsets)
    return [document for document in masc if document.name.split("/")[1] == genre]


def finetuning_seconds(lines, folder, source=None):
    """The model ends in `folder`/model."""
    Path(folder, "labels.jsonl").write_text("\n".join(lines))
    command = ["finetune", "labels.jsonl", "--skip-bad", "-o", "model", "--model", source or "en"]
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "spacy_ewiser", *command], cwd=folder, check=True)
    return time.perf_counter() - start


def lemma_of(mention):
    return mention.lemma, ids.key_pos(mention.keys[0])


def accuracy(docs, test):
    right = [
        doc[tokens[0]]._.synset_id in map(INDEX.key_synsets.get, mention.keys)
        for doc, (_, mentions) in zip(docs, test, strict=True)
        for mention, tokens in zip(mentions, mention_tokens(doc, mentions), strict=True)
    ]
    return 100 * sum(right) / len(right), len(right)


def f1(corpus, source):
    return corpus.f1(corpus.run(pipeline(source=source, **GIVEN)))


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("assets", type=Path)
    parser.add_argument("genres", nargs="+")
    parser.add_argument("--source", help="a model's folder, in place of the shipped one")
    args = parser.parse_args(arguments)
    everything = Benchmark(args.assets / ALL)
    print(f"ALL before: {f1(everything, args.source):.2f}")
    for genre in args.genres:
        lines, test = split(genre_of(args.assets, genre))
        with tempfile.TemporaryDirectory() as folder:
            taken, model = finetuning_seconds(lines, folder, args.source), f"{folder}/model"
            (before, count), (after, _) = (
                accuracy(pipeline(source=source).pipe(d.text for d, _ in test), test)
                for source in (args.source, model)
            )
            print(
                f"{genre}: {taken:.0f} s; {before:.1f} to {after:.1f} on {count} labels; "
                f"ALL {f1(everything, model):.2f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
