"""Adapt a model to a few labels. Only weights that belong to the labelled words' senses move."""

import math
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import replace

import numpy as np
import torch
from spacy.tokens import Doc

from ..encoders.protocol import Encoder
from ..heads.heads import Heads
from ..heads.rows import MatchRows, Rows, SenseRows
from ..inventory.protocol import SENSE
from ..pipeline import records
from ..training.loop import train_head
from ..training.recipe import Schedule
from ..training.vectors import encode_docs
from ..util.errors import CorpusError
from ..util.torch_state import own_randomness
from ..wsd.bundle import Bundle
from ..wsd.labelled_rows import judged_match_rows, sense_rows

# Chosen on MASC: benchmarks/finetuning.py.
_SENSES = Schedule(10, 32, 0.001, 0.05, 0.0, 0.0, parts=("embeddings", "biases"))
_LABEL_WORTH = 50  # of the labels that the model was trained on
_MULTIWORDS = replace(_SENSES, parts=("prior",))


def finetune(bundle: Bundle, docs: Iterable[Doc], encoder: Encoder) -> int:
    """Changes the bundle's heads, and returns how many labels they learned from."""
    heads = bundle.heads
    inventory = bundle.open_inventory()
    senses, matches = [], []
    labelled = (doc for doc in docs if any(label.answers for label in records.read_all(doc)))
    for words, labels, vectors in encode_docs(labelled, encoder):
        senses.append(sense_rows(inventory, words, vectors, labels))
        matches.append(judged_match_rows(inventory, words, vectors, labels))
    count = sum(map(len, senses))
    if not count:
        raise CorpusError("There is no label to learn from.")
    with own_randomness(0):
        adapt_senses(heads, SenseRows.concatenate(senses))
        if sum(map(len, matches)):
            _train(heads, heads.judge, MatchRows.concatenate(matches), _MULTIWORDS)
    return count


def _train(heads: Heads, head: torch.nn.Module, rows: Rows, schedule: Schedule) -> None:
    # Larger batches for more labels, so that the steps and the drift grow slowly.
    size = max(schedule.batch_size, 2 * math.isqrt(len(rows)))
    train_head(heads, head, rows, replace(schedule, batch_size=size))


def adapt_senses(heads: Heads, rows: SenseRows) -> None:
    """Train, and keep of each change as much as its lemma's new labels weigh against the old.

    Otherwise a few odd labels of "be" would undo what thousands taught.
    """
    head, output, index = heads.senses, heads.senses.output, heads.senses.index
    entries, size = index.sense_entries[rows.candidates.data[:, SENSE]], len(index.entry_pos)
    offered = np.unique(np.column_stack([rows.candidates.owners, entries]), axis=0)[:, 1]
    new = _LABEL_WORTH * np.bincount(offered, minlength=size)
    old = np.bincount(index.sense_entries, head.counts.cpu().numpy(), size)
    by_sense = (new / np.maximum(new + old, 1))[index.sense_entries]
    by_synset = np.zeros(len(index))
    np.maximum.at(by_synset, index.sense_synsets, by_sense)
    synsets = np.flatnonzero(by_synset)

    before = deepcopy(head.state_dict())
    _train(heads, head, rows, _SENSES)
    biases, embeddings = head.sense_bias.data.clone(), output.embeddings(synsets)
    head.load_state_dict(before)
    head.sense_bias.data.lerp_(biases, biases.new_tensor(by_sense))
    with output.thawed():
        kept, table = biases.new_tensor(by_synset[synsets, None]), output.vectors.data
        table[synsets.tolist()] = table[synsets.tolist()].lerp(embeddings, kept)
