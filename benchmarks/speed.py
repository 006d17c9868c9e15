"""Words a second on raw text, beside the paper's set-up and the bare encoder, in one run.

    python benchmarks/speed.py TEXT_FILE [--words N] [--rounds N]

A blank line ends a document. A word is a spaCy token that is not white space.
"""

import argparse
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import texts
from timing import WARM_UP, add_model_options, baseline_rate, pipeline, processor, seconds

from spacy_ewiser.pipeline.docs import select

SHORT = 10  # words
START_UP = """
import sys, spacy
nlp = spacy.blank("en")
nlp.add_pipe("ewiser", config={"source": sys.argv[1]})
assert nlp("She sat on the bank of the river.")[4]._.synset
print(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1])
"""


def piped(nlp, sample):
    return texts.word_count(sample) / seconds(lambda: list(nlp.pipe(sample)))


def bare_encoder(nlp, sample):
    """Its rate, and the vectors of each window."""
    encoder = nlp.get_pipe("ewiser").runtime.encoder
    layouts = [encoder.layout(select(texts.COUNTER(text)).words) for text in sample]
    windows, found = [window for layout in layouts for window in layout.windows], []
    taken = seconds(lambda: found.extend(encoder.load()[1].map(windows)))
    return texts.word_count(sample) / taken, dict(zip(map(tuple, windows), found, strict=True))


def outside_the_encoder(nlp, sample, vectors):
    """Processor time a word for all else, from tokenising to the extensions."""
    backend = nlp.get_pipe("ewiser").runtime.encoder.load()[1]
    width = next(iter(vectors.values())).shape[1]
    backend.map = lambda windows: (
        vectors[tuple(w)] if tuple(w) in vectors else np.ones((len(w), width), "f4")
        for w in windows
    )
    start = time.process_time()
    list(nlp.pipe(sample))
    del backend.map
    return (time.process_time() - start) / texts.word_count(sample)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    add_model_options(parser, 10_000)
    args = parser.parse_args(arguments)
    nlp, apart = pipeline(source=args.source), pipeline(source=args.source)
    for each in (nlp, apart):
        list(each.pipe(WARM_UP))
    everything = re.split(r"\n\s*\n", args.text.read_text(encoding="utf-8-sig"))
    documents = iter(everything)
    short = (s for s in texts.sentences(everything[::-1]) if 0 < texts.word_count([s]) < SHORT)
    rates, outside = {}, []
    for _ in range(args.rounds):
        # New text in each round, so that no cache is warmer than it is for a user.
        batch, sentences = texts.take(documents, args.words), texts.take(short, args.words // 3)
        if not (batch and sentences):
            sys.exit("Give more text.")
        words = [
            token.text for text in batch for token in texts.COUNTER(text) if not token.is_space
        ]
        found = {"baseline": baseline_rate(words, args.baseline), "nlp.pipe": piped(nlp, batch)}
        found["bare encoder"], vectors = bare_encoder(nlp, batch)
        outside.append(outside_the_encoder(apart, batch, vectors))
        found["short sentences"] = piped(nlp, sentences)
        found["the same, joined"] = piped(nlp, [" ".join(sentences)])
        alone = texts.sentences(batch)[:40]
        found["nlp(sentence)"] = texts.word_count(alone) / seconds(
            lambda s=alone: list(map(nlp, s))
        )
        for name, rate in found.items():
            rates.setdefault(name, []).append(rate)

    print(f"{processor()}; the median of {args.rounds} rounds")
    median = {name: statistics.median(values) for name, values in rates.items()}
    for name, rate in median.items():
        print(f"{name:18}{rate:7.0f} words/s {rate / median['baseline']:6.1f}x")
    print(f"nlp.pipe reaches {median['nlp.pipe'] / median['bare encoder']:.0%} of the bare encoder")
    print(f"Short sentences keep {median['short sentences'] / median['the same, joined']:.0%}")
    print(f"Outside the encoder: {1e6 * statistics.median(outside):.0f} µs a word")
    if sys.platform == "linux":
        start = time.perf_counter()
        peak = int(subprocess.check_output([sys.executable, "-c", START_UP, args.source or "en"]))
        print(f"A new process: {time.perf_counter() - start:.1f} s, {peak / 1024:.0f} MB at most")


if __name__ == "__main__":
    main()
