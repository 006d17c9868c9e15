"""The figures of docs/results.md that `ewiser evaluate` does not print.

    python benchmarks/accuracy.py ALL.data.xml [--plot docs/coverage.svg]

It needs en_core_web_sm.
"""

import argparse
import re
import textwrap
from pathlib import Path

import numpy as np
import spacy
from charts import chart
from timing import pipeline

from spacy_ewiser.evaluation.benchmark import Benchmark
from spacy_ewiser.pipeline.corpus import GIVEN, given_doc, instance_answers
from spacy_ewiser.wsd.bundle import Bundle
from spacy_ewiser.wsd.manifest import model_folder

THRESHOLDS = (0.0, 0.3, 0.5, 0.7, 0.9)
RETYPINGS = {
    "in capitals": str.upper,
    "in lower case": str.lower,
    "with curly quotes": lambda s: re.sub(r'"(?=\w)', "“", s).replace('"', "”").replace("'", "’"),
    "wrapped at 30 columns": lambda s: textwrap.fill(s, 30, break_on_hyphens=False),
}


def after(before, **config):
    """`before` is a spaCy pipeline, or an encoder for a transformer pipe."""
    is_pipeline = spacy.util.is_package(before) or Path(before, "config.cfg").exists()
    nlp = spacy.load(before) if is_pipeline else spacy.blank("en")
    if not is_pipeline:
        own = own_encoder(config.get("source"))
        cut = {"num_hidden_layers": own.depth} if before == own.name else {}  # to save time
        nlp.add_pipe("transformer", config={"model": {"name": before, "transformer_config": cut}})
        nlp.initialize()
    nlp.add_pipe("ewiser", config=config)
    return nlp


def own_encoder(source):
    return Bundle.load(model_folder(source)).own_encoder


def given_after_other_pipes(nlp, documents):
    """The other pipes run on the corpus's words, whose tags and lemmas are then put back."""
    readings = {}
    for document in documents:
        doc = given_doc(nlp.vocab, document)
        given = doc.to_array(["POS", "LEMMA"])
        for _, pipe in nlp.pipeline[:-1]:
            doc = pipe(doc)
        doc = nlp.get_pipe("ewiser")(doc.from_array(["POS", "LEMMA"], given))
        readings.update(instance_answers(document, doc))
    return readings


def agreement(nlp, sentences, retype):
    """The share of the plain sentences' senses that the retyped ones get too."""

    def senses(doc):
        letters = np.cumsum([0] + [len("".join(token.text.split())) for token in doc])
        return {letters[token.i]: token._.synset_id for token in doc if token._.synset_id}

    changed = [sentence for sentence in sentences if retype(sentence) != sentence]
    pairs = zip(nlp.pipe(changed), nlp.pipe(map(retype, changed)), strict=True)
    same = []
    for plain, retyped in ((senses(a), senses(b)) for a, b in pairs):
        same += [retyped.get(place) == synset for place, synset in plain.items()]
    return np.mean(same or [1])


def coverage(chances, right, instances, plot):
    chances, right = np.array(chances), np.array(right)
    points = [(np.sum(chances >= t) / instances, right[chances >= t].mean()) for t in THRESHOLDS]
    for threshold, (covered, precision) in zip(THRESHOLDS, points, strict=True):
        print(f"threshold {threshold}: coverage {covered:.1%}, precision {precision:.1%}")
    if plot:
        answered = np.arange(1, len(right) + 1)
        precisions = np.cumsum(right[np.argsort(-chances)]) / answered
        with chart(plot) as axes:
            axes.plot(100 * answered[200::25] / instances, 100 * precisions[200::25])
            for threshold, point in zip(THRESHOLDS, 100 * np.array(points), strict=True):
                axes.plot(*point, "o", color="black", markersize=4)
                axes.annotate(threshold, point, xytext=(4, 4), textcoords="offset points")
            axes.set(xlabel="Coverage (%)", ylabel="Precision (%)", xlim=(0, 104), ylim=(70, 101))
            axes.set_title("ALL as raw text, by threshold")


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--plot", type=Path)
    parser.add_argument("--source", help="a model's folder, in place of the shipped one")
    parser.add_argument("--tagger", default="en_core_web_sm", help="a spaCy pipeline")
    parser.add_argument("--other", default="distilbert/distilbert-base-uncased", help="an encoder")
    args = parser.parse_args(arguments)
    corpus, model = Benchmark(args.corpus), {"source": args.source}

    def show(title, readings):
        error = corpus.calibration_error(readings)
        print(f"{title}: F1 {corpus.f1(readings):.2f}, calibration error {error:.3f}", flush=True)

    show("given", corpus.run(pipeline(**model, **GIVEN)))
    for before in (args.tagger, own_encoder(args.source).name, args.other):
        nlp = after(before, **model, **GIVEN)
        show(f"given, after {before}", given_after_other_pipes(nlp, corpus.documents))
    show(f"raw, after {args.tagger}", corpus.run(after(args.tagger, **model), raw=True))
    show("raw", readings := corpus.run(nlp := pipeline(**model), raw=True))
    coverage(*corpus.outcomes(readings), len(corpus.instances), args.plot)
    sentences = [d.text[start:end] for d in corpus.documents for start, end in d.sentences][::5]
    for name, retype in RETYPINGS.items():
        print(f"a sentence {name}: {agreement(nlp, sentences, retype):.1%} the same", flush=True)


if __name__ == "__main__":
    main()
