"""What readers of a sense need and the model does not: its texts, its vector, its group, its ids.

It ships with the package, and each table is read when it is first asked for.
"""

from functools import cache, lru_cache

import numpy as np
import torch
from safetensors import safe_open

from ..util.packing import unpacked
from . import ids
from .index import SHIPPED_MODELS, shipped_index

REFERENCE_FILE = SHIPPED_MODELS / "wordnet" / "reference.safetensors"
# Lines of text, one a synset in the index's order. Examples have tabs between them.
DEFINITIONS, EXAMPLES, OEWN_IDS = "definitions", "examples", "oewn_ids"
GROUPS = "sense_groups"  # for each sense, a number that the others of its entry's group have too
_OUTPUT = "senses.output."


@cache
def _table(name: str) -> np.ndarray:
    with safe_open(REFERENCE_FILE, "numpy") as file:
        return file.get_tensor(name)


@cache
def lines(name: str) -> list[str]:
    return _table(name).tobytes().decode().split("\n")[:-1]


@cache
def oewn_rows() -> dict[str, int]:
    """By offset and part of speech, in which a satellite is `a`."""
    return {id.replace("-s", "-a"): row for row, id in enumerate(lines(OEWN_IDS)) if id}


def vector(row: int) -> np.ndarray:
    """Its row of the English model's `O`, at unit length."""
    name = f"{_OUTPUT}vectors"
    with safe_open(SHIPPED_MODELS / "en" / "synsets.safetensors", "numpy") as file:
        stored = torch.from_numpy(file.get_slice(name)[row : row + 1])
    values = unpacked(name, {name: stored})[0].numpy() * _column_scales()
    return values / np.linalg.norm(values)


@cache
def _column_scales() -> np.ndarray:
    with safe_open(SHIPPED_MODELS / "en" / "heads.safetensors", "numpy") as file:
        return file.get_tensor(f"{_OUTPUT}column_scales")


@lru_cache(maxsize=100_000)
def group(sense_key: str) -> tuple[str, ...]:
    """The synsets of this sense's group, in WordNet's order; none for a key that WordNet lacks."""
    index = shipped_index()
    entry = index.entry(ids.key_lemma(sense_key), ids.key_pos(sense_key))
    senses, numbers = () if entry is None else index.senses(entry), _table(GROUPS)
    own = [numbers[sense] for sense in senses if index.sense_keys[sense] == sense_key]
    return tuple(index.synset_ids[index.sense_synsets[s]] for s in senses if numbers[s] in own)


@lru_cache(maxsize=100_000)
def partition(synset_ids: frozenset[str]) -> dict[str, frozenset[str]]:
    """For a word of another language: each synset's group among `synset_ids`.

    Two are in one group if they are for an English word, and so on from those.
    """
    groups = {synset_id: frozenset([synset_id]) for synset_id in synset_ids}
    for synset_id in synset_ids:
        for other in _fellows(synset_id) & synset_ids:
            groups |= dict.fromkeys(joined := groups[synset_id] | groups[other], joined)
    return groups


@lru_cache(maxsize=100_000)
def _fellows(synset_id: str) -> frozenset[str]:
    index, fellows = shipped_index(), set[str]()
    row = index.synset_rows.get(synset_id)
    for lemma in () if row is None else index.lemma_names[row].lower().split():
        entry = index.entry(lemma, ids.POS.index(synset_id[-1]))
        senses = (s for s in index.senses(entry or 0) if index.sense_synsets[s] == row)
        fellows.update(*(group(index.sense_keys[sense]) for sense in senses))
    return frozenset(fellows)
