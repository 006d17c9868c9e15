"""Adapt a model to a few labels. Only weights that belong to the labelled words' senses move."""

import math
from collections.abc import Iterable
from dataclasses import replace

import torch
from spacy.tokens import Doc

from ..bundle import Bundle
from ..encoders.encoder import Encoder
from ..errors import CorpusError
from ..heads.rows import MatchRows, SenseRows
from ..inventory.lexicon import Lexicon
from ..inventory.multiwords import MultiwordFinder
from ..pipeline import records
from ..supervision import judged_match_rows, sense_rows
from .loop import Schedule, train_head
from .vectors import encoded

# Chosen on MASC: benchmarks/adapting.py.
_SENSES = Schedule(10, 32, 0.001, 0.05, 0.0, 0.0, parts=("embeddings", "biases"))
_MULTIWORDS = replace(_SENSES, parts=("prior",))


def finetune(bundle: Bundle, docs: Iterable[Doc], encoder: Encoder) -> int:
    """Changes the bundle's heads, and returns how many labels they learned from."""
    heads = bundle.heads
    finder = MultiwordFinder(Lexicon(heads.senses.index))
    senses, matches = [], []
    labelled = (doc for doc in docs if any(label.answers for label in records.read_all(doc)))
    for words, labels, vectors in encoded(labelled, encoder):
        senses.append(sense_rows(finder.lexicon, words, vectors, labels))
        matches.append(judged_match_rows(finder, words, vectors, labels))
    count = sum(map(len, senses))
    if not count:
        raise CorpusError("There is no label to learn from.")
    torch.manual_seed(0)
    for head, rows, schedule in (
        (heads.senses, SenseRows.concatenate(senses), _SENSES),
        (heads.judge, MatchRows.concatenate(matches), _MULTIWORDS),
    ):
        if len(rows):
            # Larger batches for more labels, so that the steps and the drift grow slowly.
            size = max(schedule.batch_size, 2 * math.isqrt(len(rows)))
            train_head(heads, head, rows, replace(schedule, batch_size=size))
    return count
