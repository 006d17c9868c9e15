"""Adapt a model to a few labels. Only weights that belong to the labelled words' senses move."""

import math
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from spacy.tokens import Doc

from ..encoders.protocol import Encoder
from ..heads.heads import Heads
from ..heads.rows import RIGHT, MatchRows, Rows, SenseRows
from ..inventory.protocol import SENSE
from ..pipeline import records
from ..training.loop import train_head
from ..training.recipe import Schedule
from ..training.vectors import encode_docs
from ..util.errors import CorpusError
from ..util.torch_state import own_randomness
from ..wsd.bundle import Bundle
from ..wsd.labelled_rows import judged_match_rows, sense_rows
from .rehearsal import rival_docs

# Chosen on MASC: benchmarks/finetuning.py.
_SENSES = Schedule(10, 32, 0.001, 0.05, 0.0, 0.0, parts=("embeddings", "biases"))
_LABEL_WORTH = 50  # of the labels that the model was trained on
_ENOUGH_TO_HOLD_OUT = 50  # labels, of which a fifth are
_BLOCK = 2048  # rows
_MULTIWORDS = replace(_SENSES, parts=("prior",))


class Outcome(NamedTuple):
    labels: int  # that the model learned from
    scored: int  # of those; all, unless there were enough to hold some out
    right_before: int
    right_after: int

    def __str__(self) -> str:
        kind = "held-out labels" if self.scored < self.labels else "labels, too few to hold any out"
        return (
            f"Of {self.scored:,} {kind}, it got {self.right_before:,} right before "
            f"and {self.right_after:,} after."
        )


def finetune(bundle: Bundle, docs: Iterable[Doc], encoder: Encoder) -> Outcome:
    """Changes the bundle's heads."""
    heads, inventory = bundle.heads, bundle.open_inventory()
    senses, matches = [], []
    labelled = (doc for doc in docs if any(label.answers for label in records.read_all(doc)))
    for words, labels, vectors in encode_docs(labelled, encoder):
        senses.append(sense_rows(inventory, words, vectors, labels))
        matches.append(judged_match_rows(inventory, words, vectors, labels))
    if not sum(map(len, senses)):
        raise CorpusError("There is no label to learn from.")
    rows = SenseRows.concatenate(senses)
    texts = encode_docs(rival_docs(heads.senses, inventory, rows), encoder)
    rivals = [sense_rows(inventory, t.words, t.vectors, t.labels, prior=0) for t in texts]
    with own_randomness(0):
        outcome = _held_out_trial(heads, rows, rivals) if len(rows) >= _ENOUGH_TO_HOLD_OUT else None
        before = _right(heads, rows)
        adapt_senses(heads, rows, rivals)
        if sum(map(len, matches)):
            _train(heads, heads.judge, MatchRows.concatenate(matches), _MULTIWORDS)
    return outcome or Outcome(len(rows), len(rows), before, _right(heads, rows))


def _held_out_trial(heads: Heads, rows: SenseRows, rivals: list[SenseRows]) -> Outcome:
    """Learn from the other labels, score the held-out ones, and put the weights back."""
    order, state = torch.randperm(len(rows)).numpy(), deepcopy(heads.senses.state_dict())
    held_out, others = (rows[np.sort(part)] for part in np.split(order, [len(rows) // 5]))
    before = _right(heads, held_out)
    adapt_senses(heads, others, rivals)
    outcome = Outcome(len(rows), len(held_out), before, _right(heads, held_out))
    heads.senses.load_state_dict(state)
    return outcome


@torch.no_grad()
def _right(heads: Heads, rows: SenseRows) -> int:
    """Given each label's words and part of speech."""
    blocks = np.array_split(np.arange(len(rows)), len(rows) // _BLOCK + 1)
    logits = torch.cat([heads.logits(rows[block]) for block in blocks]).cpu().numpy()
    return int(rows.candidates.data[rows.candidates.argmax(logits), RIGHT].sum())


def _train(heads: Heads, head: torch.nn.Module, rows: Rows, schedule: Schedule) -> None:
    # Larger batches for more labels, so that the steps and the drift grow slowly.
    size = max(schedule.batch_size, 2 * math.isqrt(len(rows)))
    train_head(heads, head, rows, replace(schedule, batch_size=size))


def adapt_senses(heads: Heads, rows: SenseRows, rivals: list[SenseRows]) -> None:
    """Train, and keep of each change as much as its lemma's new labels weigh against the old.

    Otherwise a few odd labels of "be" would undo what thousands taught.
    """
    head, output, index = heads.senses, heads.senses.output, heads.senses.index
    entries, size = index.sense_entries[rows.candidates.data[:, SENSE]], len(index.entry_pos)
    offered = np.unique(np.column_stack([rows.candidates.owners, entries]), axis=0)[:, 1]
    new = _LABEL_WORTH * np.bincount(offered, minlength=size)
    old = np.bincount(index.sense_entries, head.counts.cpu().numpy(), size)
    by_sense = (new / np.maximum(new + old, 1))[index.sense_entries]
    before = deepcopy(head.state_dict())
    _train(heads, head, SenseRows.concatenate([rows, *rivals]), _SENSES)
    by_synset = np.zeros(len(index))
    np.maximum.at(by_synset, index.sense_synsets, by_sense)
    synsets = np.flatnonzero(by_synset)
    biases, embeddings = head.sense_bias.data.clone(), output.embeddings(synsets)
    head.load_state_dict(before)
    head.sense_bias.data.lerp_(biases, biases.new_tensor(by_sense))
    with output.thawed():
        kept, table = biases.new_tensor(by_synset[synsets, None]), output.vectors.data
        table[synsets.tolist()] = table[synsets.tolist()].lerp(embeddings, kept)
