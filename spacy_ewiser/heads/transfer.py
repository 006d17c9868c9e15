"""Carry what some heads have learned over to another encoder, or to another index."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from ..inventory.index import Index
from .heads import Heads
from .structured import quantise

_BY_SENSE = ("senses.counts", "senses.sense_bias")
_BY_ENTRY = ("senses.lemma_prior", "judge.entry_prior")
_OUTPUT = "senses.output."
_BY_SYNSET = (f"{_OUTPUT}vectors", f"{_OUTPUT}scales")


def for_encoder(heads: Heads, width: int) -> Heads:
    """New networks, with all that no encoder bears on: the index, `O`, `A` and the priors."""
    output = heads.senses.output
    fresh = Heads(
        replace(heads.spec, width=width), heads.senses.index, output.vectors, output.scales
    ).randomised()
    kept = {
        name: weights
        for name, weights in heads.state_dict().items()
        if name.endswith(("_prior", "order_weight", "topic_weights"))
        or name in _BY_SENSE
        or _OUTPUT in name
    }
    fresh.load_state_dict(kept, strict=False)
    return fresh


def for_language(heads: Heads, index: Index) -> Heads:
    """Over another language's lemmas. The networks are shared, so training these trains `heads`.

    What was learned of English lemmas is left out. A sense's count is that of its synset.
    """
    english, output = heads.senses, heads.senses.output
    moved = Heads(heads.spec, index, output.vectors, output.scales).to(heads.mean.device)
    own = {*_BY_SENSE, *_BY_ENTRY, "senses.order_weight", "senses.kind_prior"}
    shared = {name: w for name, w in heads.state_dict(keep_vars=True).items() if name not in own}
    moved.load_state_dict(shared, strict=False, assign=True)
    for name, weights in moved.named_parameters():
        if name in own:
            weights.requires_grad_(False)
    counts = np.bincount(english.index.sense_synsets, english.counts.cpu().numpy(), len(index))
    moved.senses.counts[:] = torch.from_numpy(counts[index.sense_synsets])
    return moved


def for_index(heads: Heads, index: Index, new_vectors: dict[str, np.ndarray]) -> Heads:
    """The same heads over `index`. `new_vectors` has, by id, the rows of `O` that they lack."""
    old, output = heads.senses.index, heads.senses.output
    state = {name: weights.cpu() for name, weights in heads.state_dict().items()}
    entries = [list(zip(i.entry_lemmas, i.entry_pos.tolist(), strict=True)) for i in (old, index)]
    state |= _renumbered(state, _BY_SENSE, old.sense_keys, index.sense_keys)
    state |= _renumbered(state, _BY_ENTRY, *entries)
    state |= _renumbered(state, _BY_SYNSET, old.synset_ids, index.synset_ids)
    vectors, scales = (state[name] for name in _BY_SYNSET)
    if new_vectors:
        rows = [index.synset_rows[synset_id] for synset_id in new_vectors]
        unscaled = np.stack(list(new_vectors.values())) / output.column_scales.cpu().numpy()
        vectors[rows], scales[rows] = quantise(unscaled)
    moved = Heads(heads.spec, index, vectors, scales)

    # An edge keeps its weight, which may have been trained. A new one has the usual 1/N.
    weights = moved.senses.output.edge_weights.data
    places = np.array([index.synset_rows.get(synset_id, -1) for synset_id in old.synset_ids])
    sources, targets = places[output.edges.owners], places[output.edge_targets]
    was = np.where((sources >= 0) & (targets >= 0), sources * len(index) + targets, -1)
    now = moved.senses.output.edges.owners * len(index) + moved.senses.output.edge_targets
    _, at_was, at_now = np.intersect1d(was, now, return_indices=True)
    weights[torch.from_numpy(at_now)] = state[f"{_OUTPUT}edge_weights"][at_was]
    moved.load_state_dict(state | {f"{_OUTPUT}edge_weights": weights})
    return moved


def _renumbered(
    state: dict[str, Tensor], tables: tuple[str, ...], before: list, after: list
) -> dict[str, Tensor]:
    """Each table with a row for each of `after`; zeros for one that was not there before."""
    places = {name: row for row, name in enumerate(before)}
    rows = torch.tensor([places.get(name, len(before)) for name in after])
    return {t: torch.cat([state[t], torch.zeros_like(state[t][:1])])[rows] for t in tables}
