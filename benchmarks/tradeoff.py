"""F1 on ALL against speed, and the shipped model against published answers.

python benchmarks/tradeoff.py ALL.data.xml TEXT_FILE [--answers FILE...] [--model NAME=FOLDER...]
"""

import argparse
import re
from pathlib import Path

import spacy
from charts import chart
from speed import BASELINE_WORDS, baseline_job, processor, seconds

from spacy_ewiser.corpora import raganato
from spacy_ewiser.evaluation import answers, report, significance
from spacy_ewiser.inventory.index import shipped_index

WORDS = 30_000
PAPER = 80.1


def pipeline(**config):
    nlp = spacy.blank("en")
    nlp.add_pipe("ewiser", config=config)
    nlp("Load the model. " * 100)
    return nlp


def compare(instances, ours, paths):
    for title in ("ALL", "No15", "No15-"):
        units = report.slices("ALL", instances, shipped_index())[title]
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
        axes.set(xscale="log", xlim=(0.5, 60), ylim=(78, 82), ylabel="F1 on ALL")
        axes.set_xticks([1, 2, 5, 10, 20, 50], ["1", "2", "5", "10", "20", "50"])
        axes.set_xlabel("Words a second, against the paper's encoder")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("text", type=Path)
    parser.add_argument("--answers", type=Path, nargs="*", default=[], help="key files")
    parser.add_argument("--model", nargs="*", default=[], help="other models to time and score")
    parser.add_argument("--plot", type=Path)
    args = parser.parse_args()
    documents = raganato.read_corpus(args.corpus, shipped_index().key_synsets)
    instances = raganato.instances(documents)
    texts, words, counter = [], [], spacy.blank("en")
    for text in re.split(r"\n\s*\n", args.text.read_text(encoding="utf-8-sig")):
        if len(words) < WORDS:
            texts.append(text)
            words += [token.text for token in counter(text) if not token.is_space]
    baseline = BASELINE_WORDS / seconds(baseline_job(words[:BASELINE_WORDS]))
    print(f"{processor()}; the baseline reads {baseline:.0f} words/s")
    configs = {"shipped": {}, "shipped, float32": {"precision": "float32"}}
    configs |= {name: {"source": to} for name, _, to in (m.partition("=") for m in args.model)}
    points = {"EWISER, as published": (1, PAPER)}
    for name, config in configs.items():
        nlp = pipeline(**config)
        timed = texts[:2] if "precision" in config else texts  # float32 is slow
        count = sum(not token.is_space for doc in counter.pipe(timed) for token in doc)
        ratio = count / seconds(lambda nlp=nlp, timed=timed: list(nlp.pipe(timed))) / baseline
        readings = answers.run(pipeline(**config, **answers.GIVEN), documents, raw=False)
        keys = report.as_keys(instances, readings, shipped_index())
        f1 = 100 * report.report("ALL", instances, keys, shipped_index())["ALL"].score.f1
        points[name] = ratio, f1
        print(f"{name}: F1 {f1:.2f} at {ratio:.1f}x", flush=True)
        if not config:
            compare(instances, keys, args.answers)
    if args.plot:
        plot(points, args.plot)


if __name__ == "__main__":
    main()
