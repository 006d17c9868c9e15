"""Part each lemma's senses into groups that mean nearly the same.

MASC's map says which of a word's WordNet senses a dictionary takes for one. From it a logistic
regression learns that of any two, by their vectors and the graph. Then the closest are joined.
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import combinations

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.sparse import csr_array, eye_array, hstack
from scipy.special import expit, log_expit
from torch.nn.functional import normalize

from ..heads.senses import SenseHead
from ..inventory import ids
from ..inventory.index import Index

# Chosen on held-out SemCor: benchmarks/groups.py.
LEAST_LIKENESS = 0.38  # two senses that are less alike are homonyms, and never share a group
LEAST_GAIN = 0.3
_SMOOTHING = 2.0  # labels that a first sense is given on top of its own; the nth has 1/n of them
_COSINE, _LEAST_COSINE = 1, 0.25  # that feature's column; definitions this far apart share nothing
_THINGS = [f"noun.{kind}" for kind in ("animal", "artifact", "body", "food", "person", "plant")]
_BLOCK = 20_000  # pairs


def sense_groups(head: SenseHead, dictionary: Mapping[str, Sequence[str]]) -> np.ndarray:
    """For each sense, its group's number within its entry."""
    return grouped(head, likeness(head, dictionary))


def likeness(head: SenseHead, dictionary: Mapping[str, Sequence[str]]) -> np.ndarray:
    """For each pair of an entry's senses, in order, the chance that they mean nearly the same.

    `dictionary` has the keys of each of its senses, whose names are like `HEADWORD.NUMBER`.
    """
    index, pairs = head.index, _pairs(head.index)
    features, meanings = _features(head, pairs), dict[str, set[str]]()
    for name, keys in dictionary.items():
        for key in keys:
            meanings.setdefault(key, set()).add(name)
    sides = [[meanings.get(index.sense_keys[s], set()) for s in pair] for pair in pairs.tolist()]
    known = np.array([bool(a and b) for a, b in sides])
    signs = np.array([1 if a & b else -1 for a, b in sides if a and b])
    table = csr_array(features[known] * signs[:, None])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        margins = table @ weights
        return weights @ weights / 2 - log_expit(margins).sum(), weights - expit(-margins) @ table

    chances = expit(
        features @ minimize(loss, np.zeros(table.shape[1]), jac=True, method="L-BFGS-B").x
    )
    # Homonyms are mostly nouns of two supersenses, or two kinds of thing. Those need more evidence.
    kinds = np.array(index.lexnames)[index.sense_synsets[pairs]].T
    is_doubted = (_pos(index, pairs) == ids.NOUN) & [a.isdisjoint(b) for a, b in sides]
    chances **= np.where(
        is_doubted, np.where(kinds[0] != kinds[1], 3, 1 + np.isin(kinds[0], _THINGS)), 1
    )
    headwords = ([{name.rpartition(".")[0] for name in side} for side in pair] for pair in sides)
    chances[features[:, [_COSINE]].toarray()[:, 0] < _LEAST_COSINE] = 0
    return chances * ~(known & [a.isdisjoint(b) for a, b in headwords])


def _pairs(index: Index) -> np.ndarray:
    entries = np.flatnonzero(np.diff(index.entry_starts) > 1).tolist()
    return np.array([pair for entry in entries for pair in combinations(index.senses(entry), 2)])


def _pos(index: Index, pairs: np.ndarray) -> np.ndarray:
    return index.entry_pos[index.sense_entries[pairs[:, 0]]]


def _features(head: SenseHead, pairs: np.ndarray) -> csr_array:
    index, (first, second) = head.index, head.index.sense_synsets[pairs].T

    def cosines(rows_of: Callable[[np.ndarray], torch.Tensor]) -> np.ndarray:
        blocks = np.array_split(np.arange(len(pairs)), len(pairs) // _BLOCK + 1)
        sides = ([normalize(rows_of(side[b])) for side in (first, second)] for b in blocks)
        return torch.cat([torch.linalg.vecdot(*side) for side in sides]).numpy()

    def shared(links: csr_array) -> np.ndarray:
        return np.minimum(((links[first] > 0) * (links[second] > 0)).sum(axis=1), 3)

    def near(*relations: str) -> np.ndarray:
        return shared(index.adjacency(relations) + eye_array(len(index), format="csr")) > 0

    lemmas = csr_array(
        (np.ones(len(index.sense_entries)), (index.sense_synsets, index.sense_entries))
    )
    sizes = np.diff(index.entry_starts)[index.sense_entries[pairs[:, 0]]]
    columns = np.column_stack(
        [
            np.ones(len(pairs)),
            own := cosines(head.output.embeddings),
            own**2,
            cosines(head.output),
            # A synset's own vector has its lemmas in it, which homonyms share.
            cosines(lambda synsets: head.output(synsets) - head.output.embeddings(synsets)),
            index.lexnumbers[first] == index.lexnumbers[second],
            near("hypernym", "instance_hypernym"),
            near("verb_group", "similar"),
            near("derivation", "pertainym"),
            near("meronym", "holonym", "topic"),
            shared(lemmas) - 1,
            np.log(sizes),
        ]
    )
    # Each part of speech has weights of its own, beside the common ones.
    pos = _pos(index, pairs)
    by_pos = np.column_stack(
        [columns, *(columns * (pos == p)[:, None] for p in range(len(ids.POS)))]
    )
    low, high = np.sort(index.lexnumbers[[first, second]], axis=0)
    kinds = np.unique(low * (high.max() + 1) + high, return_inverse=True)[1]  # of supersenses
    by_kind = csr_array((np.ones(len(pairs)), (np.arange(len(pairs)), kinds)))
    return hstack([csr_array(by_pos), by_kind], format="csr")


def grouped(
    head: SenseHead, alike: np.ndarray, floor: float = LEAST_LIKENESS, gain: float = LEAST_GAIN
) -> np.ndarray:
    index, counts = head.index, head.counts.numpy()
    numbers, start = np.zeros(len(counts), dtype=np.uint8), 0
    for entry in np.flatnonzero(np.diff(index.entry_starts) > 1).tolist():
        senses = index.senses(entry)
        table, upper = np.ones((len(senses),) * 2), np.triu_indices(len(senses), 1)
        table[upper] = table.T[upper] = alike[start : (start := start + len(upper[0]))]
        shares = counts[senses] + _SMOOTHING / np.arange(1, len(senses) + 1)
        numbers[senses] = _joined(table, shares / shares.sum(), floor, gain)
    return numbers


def _joined(alike: np.ndarray, shares: np.ndarray, floor: float, gain: float) -> np.ndarray:
    """Join the two groups that save the most confusion for the size that they add, and so on."""
    groups = np.arange(len(shares))
    confusion = alike * np.sqrt(np.outer(shares, shares))
    allowed = alike >= floor
    while len(names := np.unique(groups)) > 1:
        members = (groups == names[:, None]).astype(float)
        growth = np.outer(members @ shares, members.sum(1)) / len(shares)
        worth = members @ confusion @ members.T / (growth + growth.T)
        worth[(members @ ~allowed @ members.T > 0) | np.eye(len(names), dtype=bool)] = -np.inf
        if worth.max() < gain:
            break
        kept, lost = names[list(np.unravel_index(worth.argmax(), worth.shape))]
        groups[groups == lost] = kept
    return groups
