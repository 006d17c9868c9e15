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

from spacy_ewiser.corpora import raganato
from spacy_ewiser.evaluation import answers, report
from spacy_ewiser.inventory.index import shipped_index
from spacy_ewiser.pipeline.docs import given_doc
from spacy_ewiser.util.metrics import score_answers

OWN_ENCODER = "FacebookAI/roberta-large"
THRESHOLDS = (0.0, 0.3, 0.5, 0.7, 0.9)
RETYPINGS = {
    "in capitals": str.upper,
    "in lower case": str.lower,
    "with curly quotes": lambda s: re.sub(r'"(?=\w)', "“", s).replace('"', "”").replace("'", "’"),
    "wrapped at 30 columns": lambda s: textwrap.fill(s, 30, break_on_hyphens=False),
}


def pipeline(before=None, **config):
    nlp = spacy.load(before) if before == "en_core_web_sm" else spacy.blank("en")
    if before and not nlp.pipe_names:
        cut = {"num_hidden_layers": 12} if before == OWN_ENCODER else {}  # to save time
        nlp.add_pipe("transformer", config={"model": {"name": before, "transformer_config": cut}})
        nlp.initialize()
    nlp.add_pipe("ewiser", config=config)
    return nlp


def given_after_other_pipes(nlp, documents):
    """The other pipes run on the corpus's words, whose tags and lemmas are then put back."""
    readings = {}
    for document in documents:
        doc = given_doc(nlp.vocab, document)
        given = doc.to_array(["POS", "LEMMA"])
        for _, pipe in nlp.pipeline[:-1]:
            doc = pipe(doc)
        doc = nlp.get_pipe("ewiser")(doc.from_array(["POS", "LEMMA"], given))
        readings.update(answers.instance_answers(document, doc))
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
    return np.mean(same)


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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--plot", type=Path)
    args = parser.parse_args()
    documents = raganato.read_corpus(args.corpus, shipped_index().key_synsets)
    instances = raganato.instances(documents)
    gold = {unit.id: unit.keys for unit in instances}

    def show(title, readings):
        f1 = 100 * score_answers(gold, report.as_keys(instances, readings, shipped_index())).f1
        error = report.calibration(instances, readings, shipped_index())
        print(f"{title}: F1 {f1:.2f}, calibration error {error:.3f}", flush=True)

    for before in (None, "en_core_web_sm", OWN_ENCODER, "distilbert/distilbert-base-uncased"):
        nlp = pipeline(before, **answers.GIVEN)
        show(f"given, after {before}", given_after_other_pipes(nlp, documents))
    for before in ("en_core_web_sm", None):
        nlp = pipeline(before)
        readings = answers.run(nlp, documents, raw=True)
        show(f"raw, after {before}", readings)
    coverage(*report.outcomes(instances, readings, shipped_index()), len(instances), args.plot)
    sentences = [d.text[start:end] for d in documents for start, end in d.sentences][::5]
    for name, retype in RETYPINGS.items():
        print(f"a sentence {name}: {agreement(nlp, sentences, retype):.1%} the same", flush=True)


if __name__ == "__main__":
    main()
