"""What the speed benchmarks share: a clock, the processor's name and the paper's set-up."""

import platform
import re
import time
from pathlib import Path

import joblib
import spacy
import torch
from transformers import AutoModel, AutoTokenizer

BASELINE = "google-bert/bert-large-cased"
BASELINE_WORDS = 2500
WARM_UP = ["Load the model. " * 100] * 2


def add_model_options(parser, words):
    parser.add_argument("--source", help="a model's folder, in place of the shipped one")
    parser.add_argument("--baseline", default=BASELINE, help="the paper's encoder")
    parser.add_argument("--words", type=int, default=words, help="how much text to time")


def pipeline(language="en", **config):
    nlp = spacy.blank(language)
    nlp.add_pipe("ewiser", config=config)
    return nlp


def seconds(job):
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def baseline_rate(words, name):
    """The paper's encoder alone: BERT-large, float32, eager, chunks of 100 words, 5 a batch."""
    words = words[:BASELINE_WORDS]
    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name)
    chunks = [words[i : i + 100] for i in range(0, len(words), 100)]

    @torch.inference_mode()
    def job():
        for i in range(0, len(chunks), 5):
            batch = chunks[i : i + 5]
            inputs = tokenizer(batch, is_split_into_words=True, padding=True, return_tensors="pt")
            sum(model(**inputs, output_hidden_states=True).hidden_states[-4:])

    return len(words) / seconds(job)


def processor():
    info = Path("/proc/cpuinfo")
    text = info.read_text() if info.exists() else ""
    name = re.search(r"model name\s*: (.*)", text)
    vnni = " with VNNI" if "vnni" in text else ""
    return f"{name[1] if name else platform.processor()}{vnni}, {joblib.cpu_count()} cores"
