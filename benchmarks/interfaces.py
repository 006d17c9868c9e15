"""Speed through each interface, beside the paper's set-up and two Lesk systems.

    python benchmarks/interfaces.py ASSETS [PART ...] [--head NAME=FOLDER]... [--pywsd PYTHON]

It needs en_core_web_sm and the spark extra. Each row starts from a loaded pipeline that has not
seen its text; start-up has a row of its own.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import joblib
import texts
from accuracy import after, own_encoder
from finetuning import finetuning_seconds, genre_of, split
from timing import WARM_UP, add_model_options, baseline_rate, pipeline, processor, seconds

from spacy_ewiser.annotate.annotator import FORMATS
from spacy_ewiser.corpora import raganato
from spacy_ewiser.evaluation.benchmark import ALL, Benchmark
from spacy_ewiser.pipeline import extensions
from spacy_ewiser.pipeline.docs import select

EWISER = [sys.executable, "-m", "spacy_ewiser"]


class Interfaces:
    def __init__(self, args, folder):
        self.args, self.folder = args, folder
        self.articles = texts.take(texts.articles(args.assets), args.words)
        self.model = {"source": args.source}
        self.pipeline = partial(pipeline, **self.model)
        self.reference = None

    def show(self, title, sample, taken, note=""):
        rate = texts.word_count(sample) / taken
        self.reference = self.reference or rate
        print(f"| {title} | {rate:,.0f} | {rate / self.reference:.0%} | {note} |", flush=True)

    def piped(self, title, nlp, sample):
        list(nlp.pipe(WARM_UP))
        taken = seconds(lambda: list(nlp.pipe(sample)))
        encoder = nlp.get_pipe("ewiser").runtime.encoder
        layouts = (encoder.layout(select(nlp.make_doc(text)).words) for text in sample)
        pieces = sum(len(window) for layout in layouts for window in layout.windows)
        self.show(title, sample, taken, f"{pieces / taken:,.0f} pieces/s")

    def library(self):
        assets = self.args.assets
        self.piped("`nlp.pipe`, tweets", self.pipeline(), texts.tweets(assets))
        book = " ".join(texts.take(texts.documents(assets, texts.BOOK), self.args.words))
        self.piped("`nlp.pipe`, one book", self.pipeline(), [book])
        nlp, sentences = (
            self.pipeline(),
            texts.take(texts.sentences(self.articles), self.args.words // 10),
        )
        nlp(WARM_UP[0][:30])
        self.show("`nlp(sentence)`", sentences, seconds(lambda: list(map(nlp, sentences))))
        docs = list(nlp.pipe(self.articles[:4]))
        tokens = [token for doc in docs for token in doc]
        for name in extensions.NAMES:
            taken = seconds(lambda n=name: [token._.get(n) for token in tokens])
            self.show(f"reading `token._.{name}`", self.articles[:4], taken)
        explain = nlp.get_pipe("ewiser").explain
        targets = [
            next(t for t in doc if t._.synset)
            for doc in nlp.pipe(sentences)
            if any(t._.synset for t in doc)
        ]
        taken = seconds(lambda: [str(explain(token)) for token in targets])
        note = f"{1000 * taken / len(targets):.0f} ms a call"
        self.show("`explain`, in a sentence", [t.doc.text for t in targets], taken, note)

    def pipelines(self):
        self.piped(
            f"after `{self.args.tagger}`", after(self.args.tagger, **self.model), self.articles[:15]
        )
        self.piped(
            "after a float32 `transformer` pipe",
            after(own_encoder(self.args.source).name, **self.model),
            self.articles[:4],
        )

    def models(self):
        sample = self.articles[:15]
        self.piped(
            "the multilingual model, in English",
            pipeline(source=self.args.source or "multilingual"),
            sample,
        )
        for title, config, words in (
            ("Spanish", {}, self.args.words),
            ("Spanish, `top_k=15`", {"top_k": 15}, self.args.words),
        ):
            nlp = self.pipeline("es", **config)
            self.piped(title, nlp, texts.take(texts.spanish(self.args.assets), words))
        for name, _, folder in (head.partition("=") for head in self.args.head):
            self.piped(f"the {name} head", pipeline(source=folder), sample)

    def command(self):
        def run(name, *options):
            arguments = [*EWISER, "annotate", name, "-o", "out", *options]
            arguments += ["--model", self.args.source or "en"]
            return seconds(partial(subprocess.run, arguments, cwd=self.folder, check=True))

        (self.folder / "small").write_text(WARM_UP[0])
        (self.folder / "large").write_text("\n\n".join(self.articles))
        start = min(run("small") for _ in range(2))
        print(f"| `ewiser annotate`, start-up | | | {start:.1f} s |")
        for format in FORMATS:
            self.show(
                f"`ewiser annotate`, {format}",
                self.articles,
                run("large", "--format", format) - start,
            )

    def spark(self):
        from pyspark.sql import SparkSession

        from spacy_ewiser.spark import with_senses

        cores = joblib.cpu_count()
        session = SparkSession.builder.master(f"local[{cores}]").config("spark.ui.enabled", "false")
        session = session.config("spark.driver.host", "127.0.0.1").getOrCreate()

        def run(sample):
            frame = session.createDataFrame([[text] for text in sample], "text string")
            with_senses(frame, **self.model).write.mode("overwrite").parquet(
                str(self.folder / "parquet")
            )

        run(WARM_UP * cores)
        self.show("Spark, to Parquet", self.articles, seconds(partial(run, self.articles)))
        session.stop()

    def adapting(self):
        lines, _ = split(genre_of(self.args.assets, "newspaper"))
        taken = finetuning_seconds(lines, self.folder, self.args.source)
        print(f"| `ewiser finetune`, 200 labels | | | {taken:.0f} s |")

    def others(self):
        words = [token.text for text in self.articles[:5] for token in texts.COUNTER(text)]
        rate, corpus = baseline_rate(words, self.args.baseline), self.args.assets / ALL
        rows = [("The paper's encoder alone", rate, "F1 80.1, as published")]
        script, keys = Path(__file__).with_name("lesk.py"), self.folder / "keys"
        for name, python in {"nltk": sys.executable, "pywsd": self.args.pywsd}.items():
            if python:
                rate = json.loads(
                    subprocess.check_output([python, script, name, corpus, keys]).split()[-1]
                )
                f1 = Benchmark(corpus).f1s(raganato.read_keys(keys))["ALL"]
                rows.append((f"Lesk in {name}, on ALL's instances", rate, f"F1 {f1:.1f}"))
        for title, rate, note in rows:
            print(f"| {title} | {rate:,.0f} | {rate / self.reference:.0%} | {note} |", flush=True)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("assets", type=Path)
    parts = ["others", "library", "pipelines", "models", "command", "spark", "adapting"]
    parser.add_argument("parts", nargs="*", default=parts, help=f"some of {parts}")
    parser.add_argument("--head", action="append", default=[], help="a model with another head")
    parser.add_argument("--pywsd", help="a Python that has pywsd 1.2.5")
    parser.add_argument("--tagger", default="en_core_web_sm", help="a spaCy pipeline")
    add_model_options(parser, 25_000)
    args = parser.parse_args(arguments)
    print(
        f"{processor()}\n\n| Interface | Words a second | Of the first row | |\n|---|---|---|---|"
    )
    with tempfile.TemporaryDirectory() as folder:
        benchmark = Interfaces(args, Path(folder))
        benchmark.piped("`nlp.pipe`, articles", benchmark.pipeline(), benchmark.articles)
        for part in args.parts:
            getattr(benchmark, part)()


if __name__ == "__main__":
    main()
