"""F1 on ALL against speed, and the shipped model against published answers.

python benchmarks/tradeoff.py ALL.data.xml TEXT_FILE [--answers FILE...] [--model NAME=FOLDER...]
"""

import argparse
import re
from pathlib import Path

import texts
from charts import chart
from timing import WARM_UP, add_model_options, baseline_rate, pipeline, processor, seconds

from spacy_ewiser.corpora import raganato
from spacy_ewiser.evaluation import report, significance
from spacy_ewiser.evaluation.benchmark import Benchmark
from spacy_ewiser.inventory.index import shipped_index
from spacy_ewiser.pipeline.corpus import GIVEN

PAPER = 80.1


def compare(instances, ours, paths):
    slices = report.slices("ALL", instances, shipped_index())
    for title in filter(slices.get, ("ALL", "No15", "No15-")):
        units = slices[title]
        print("{}: {:.1%} to {:.1%}".format(title, *significance.interval(units, ours)))
        for path in paths:
            theirs = raganato.read_keys(path)
            low, high = (100 * end for end in significance.interval(units, ours, theirs))
            p = significance.paired_p_value(units, ours, theirs)
            print(f"  less {path.name}: {low:+.1f} to {high:+.1f}, p = {p:.2g}", flush=True)


def plot(points, path):
    with chart(path) as axes:
        axes.axhline(PAPER, color="grey", linewidth=0.8, linestyle="--")
        for name, point in points.items():
            axes.plot(*point, "o", color="C0" if name.startswith("shipped") else "grey")
            axes.annotate(name, point, xytext=(0, 7), textcoords="offset points", ha="center")
        axes.set(xscale="log", xlim=(0.5, 20), ylim=(78, 82), ylabel="F1 on ALL")
        axes.set_xticks([1, 2, 5, 10, 20], ["1", "2", "5", "10", "20"])
        axes.set_xlabel("Words a second, against the paper's encoder")


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("text", type=Path)
    parser.add_argument("--answers", type=Path, nargs="*", default=[], help="key files")
    parser.add_argument("--model", nargs="*", default=[], help="other models to time and score")
    parser.add_argument("--plot", type=Path)
    add_model_options(parser, 10_000)
    args = parser.parse_args(arguments)
    corpus, content = Benchmark(args.corpus), args.text.read_text(encoding="utf-8-sig")
    sample = texts.take(re.split(r"\n\s*\n", content), args.words)
    words = [token.text for text in sample for token in texts.COUNTER(text) if not token.is_space]
    baseline = baseline_rate(words, args.baseline)
    print(f"{processor()}; the baseline reads {baseline:.0f} words/s")
    configs = {"shipped": {}, "shipped, float32": {"precision": "float32"}}
    configs |= {name: {"source": to} for name, _, to in (m.partition("=") for m in args.model)}
    points = {"EWISER, as published": (1, PAPER)}
    for name, config in configs.items():
        nlp = pipeline(**{"source": args.source} | config)
        list(nlp.pipe(WARM_UP))
        ratio = texts.word_count(sample) / seconds(lambda n=nlp: list(n.pipe(sample))) / baseline
        readings = corpus.run(pipeline(**{"source": args.source} | config, **GIVEN))
        points[name] = ratio, corpus.f1(readings)
        print(f"{name}: F1 {points[name][1]:.2f} at {ratio:.1f}x", flush=True)
        if not config:
            compare(corpus.instances, corpus.keys(readings), args.answers)
    if args.plot:
        plot(points, args.plot)


if __name__ == "__main__":
    main()
