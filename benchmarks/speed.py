"""Words a second on raw text, beside the paper's set-up and the bare encoder, in one run.

    python benchmarks/speed.py TEXT_FILE [--words N]

A blank line ends a document. A word is a spaCy token that is not white space.
"""

import argparse
import platform
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

import joblib
import spacy
import torch
from transformers import AutoModel, AutoTokenizer

from spacy_ewiser.pipeline.docs import select

BASELINE_WORDS = 2500
ROUNDS = 3
START_UP = """
import spacy
nlp = spacy.blank("en")
nlp.add_pipe("ewiser")
assert nlp("She sat on the bank of the river.")[4]._.synset
print(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1])
"""


def seconds(job):
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def baseline_job(words):
    """The paper's encoder alone: BERT-large, float32, eager, chunks of 100 words, 5 a batch."""
    name = "google-bert/bert-large-cased"
    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name)
    chunks = [words[i : i + 100] for i in range(0, len(words), 100)]

    @torch.inference_mode()
    def job():
        for i in range(0, len(chunks), 5):
            batch = chunks[i : i + 5]
            inputs = tokenizer(batch, is_split_into_words=True, padding=True, return_tensors="pt")
            sum(model(**inputs, output_hidden_states=True).hidden_states[-4:])

    return job


def processor():
    info = Path("/proc/cpuinfo")
    text = info.read_text() if info.exists() else ""
    name = re.search(r"model name\s*: (.*)", text)
    vnni = " with VNNI" if "vnni" in text else ""
    return f"{name[1] if name else platform.processor()}{vnni}, {joblib.cpu_count()} cores"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path)
    parser.add_argument("--words", type=int, default=30_000, help="for each round")
    args = parser.parse_args()

    nlp = spacy.blank("en")
    component = nlp.add_pipe("ewiser")
    nlp("Load the model. " * 100)
    encoder = component.runtime.encoder
    counter = spacy.blank("en")  # so that the timed tokenizer has not seen the text
    texts = iter(re.split(r"\n\s*\n", args.text.read_text(encoding="utf-8-sig")))
    rates = {}
    baseline = None
    for _ in range(ROUNDS):
        # New text in each round, so that no cache is warmer than it is for a user.
        batch, words, windows = [], [], []
        while len(words) < args.words:
            batch.append(next(texts, None) or sys.exit(f"Give {ROUNDS * args.words} words."))
            doc = counter(batch[-1])
            words += [token.text for token in doc if not token.is_space]
        baseline = baseline or baseline_job(words[:BASELINE_WORDS])
        timings = {
            "baseline": (BASELINE_WORDS, seconds(baseline)),
            "nlp.pipe": (len(words), seconds(lambda b=batch: list(nlp.pipe(b)))),
        }
        for text in batch:
            windows += encoder.layout(select(counter(text)).words).windows
        bare = seconds(lambda w=windows: sum(1 for _ in encoder.load()[1].map(w)))
        timings["bare encoder"] = (len(words), bare)
        sentences = re.split(r"(?<=[.!?])\s+", batch[0])[:100]
        count = sum(len(counter(sentence)) for sentence in sentences)
        timings["nlp(sentence)"] = (count, seconds(lambda s=sentences: list(map(nlp, s))))
        for name, (count, taken) in timings.items():
            rates.setdefault(name, []).append(count / taken)

    print(f"{processor()}; the median of {ROUNDS} rounds")
    medians = {name: statistics.median(values) for name, values in rates.items()}
    for name, rate in medians.items():
        print(f"{name:15}{rate:7.0f} words/s {rate / medians['baseline']:6.1f}x")
    print(
        f"nlp.pipe reaches {medians['nlp.pipe'] / medians['bare encoder']:.0%} of the bare encoder"
    )
    if sys.platform == "linux":
        start = time.perf_counter()
        peak = int(subprocess.check_output([sys.executable, "-c", START_UP]))
        print(f"A new process: {time.perf_counter() - start:.1f} s, {peak / 1024:.0f} MB at most")


if __name__ == "__main__":
    main()
