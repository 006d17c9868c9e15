"""An encoder whose vector for a word is random, plus the mean of its text's."""

import zlib

import numpy as np

from spacy_ewiser.encoders.protocol import ENCODERS


@ENCODERS.register("toy")
class ToyEncoder:
    def __init__(self, spec, options):
        self.spec = spec

    def encode(self, texts):
        for words in texts:
            seeds = (zlib.crc32(form.encode()) for form in words.forms)
            own = np.array([np.random.default_rng(seed).normal(size=24) for seed in seeds], "f4")
            yield own + own.mean(0)
