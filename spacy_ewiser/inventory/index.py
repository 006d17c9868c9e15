"""WordNet's facts as arrays: what the model needs at run time, without NLTK and without glosses."""

import json
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.numpy
from scipy.sparse import csr_array, diags_array

from ..util.errors import SettingError
from ..util.ragged import starts_of
from . import ids

SHIPPED_MODELS = Path(__file__).parent.parent / "models"
INDEX_FILE = "index.safetensors"
WORDNET = "wn30"  # the shipped inventory's name, as docs store it

# An edge's value has one bit for each relation, in this order.
RELATIONS = (
    "hypernym",
    "hyponym",
    "similar",
    "verb_group",
    "derivation",
    "pertainym",
    "antonym",
    "meronym",
    "holonym",
    "topic",
    "instance_hypernym",
    "instance_hyponym",
)
VERB_FRAMES = 36  # numbered from 1
_ILI_ORDER = "arvn"


@dataclass(frozen=True)
class SynsetFacts:
    id: str
    name: str
    lexname: str
    lemma_names: Sequence[str]
    related: Mapping[str, Sequence[str]]  # relation -> synset ids
    frames: int = 0  # a bit for each frame of a verb


class AddedSense(NamedTuple):
    """A user's own synset. Docs store it as it is, since no WordNet can say what its id means."""

    id: str
    name: str
    lexname: str
    lemma_names: Sequence[str]
    gloss: str
    examples: Sequence[str]
    hypernyms: Sequence[str]  # ids


class Index:
    """Three numberings: synsets (in ILI order), entries (a lemma with a part of speech), and
    senses (an entry with a synset; an entry's senses are adjacent, in WordNet's order).
    """

    def __init__(self, arrays: dict[str, np.ndarray]) -> None:
        self.arrays = arrays
        self.sense_synsets = arrays["sense_synsets"]
        self.entry_starts = arrays["entry_starts"]
        self.entry_pos = arrays["entry_pos"]

    @classmethod
    def compile(
        cls,
        synsets: Iterable[SynsetFacts],
        senses: Iterable[tuple[str, str]],
        inflections: Iterable[tuple[str, str, Sequence[str]]],
    ) -> Index:
        """`senses` are (key, synset id) in sense order; `inflections` are (pos, form, bases)."""
        facts = sorted(synsets, key=lambda s: (_ILI_ORDER.index(s.id[-1]), s.id))
        rows = {synset.id: row for row, synset in enumerate(facts)}
        entries: dict[tuple[str, int], list[tuple[str, str]]] = {}
        for key, synset_id in senses:
            entries.setdefault((ids.key_lemma(key), ids.key_pos(key)), []).append((key, synset_id))
        entries = dict(sorted(entries.items()))
        ordered = [sense for group in entries.values() for sense in group]
        edges = {
            (rows[synset.id], rows[target], 1 << RELATIONS.index(relation))
            for synset in facts
            for relation, targets in synset.related.items()
            for target in targets
        }
        sources, targets, bits = np.array(sorted(edges), dtype=np.int32).reshape(-1, 3).T
        graph = csr_array((bits, (sources, targets)), shape=(len(facts), len(facts)))
        return cls(
            {
                "synset_ids": pack_lines(s.id for s in facts),
                "synset_names": pack_lines(s.name for s in facts),
                "lexnames": pack_lines(s.lexname for s in facts),
                "lemma_names": pack_lines(" ".join(s.lemma_names) for s in facts),
                "frames": np.array([s.frames for s in facts], dtype=np.int64),
                "entry_lemmas": pack_lines(lemma for lemma, _ in entries),
                "entry_pos": np.array([pos for _, pos in entries], dtype=np.uint8),
                "entry_starts": starts_of([len(g) for g in entries.values()]).astype(np.int32),
                "sense_keys": pack_lines(key for key, _ in ordered),
                "sense_synsets": np.array([rows[i] for _, i in ordered], dtype=np.int32),
                "inflections": pack_lines(" ".join((p, f, *b)) for p, f, b in sorted(inflections)),
                "semcor_synsets": pack_lines(()),
                "edge_starts": graph.indptr.astype(np.int32),
                "edge_targets": graph.indices.astype(np.int32),
                "edge_relations": graph.data.astype(np.uint16),
            }
        )

    @classmethod
    def from_bytes(cls, data: bytes) -> Index:
        return cls(safetensors.numpy.load(data))

    def to_bytes(self) -> bytes:
        return safetensors.numpy.save(self.arrays)

    def __len__(self) -> int:
        return len(self.arrays["edge_starts"]) - 1

    def _column(self, name: str) -> list[str]:
        return self.arrays[name].tobytes().decode().splitlines()

    @cached_property
    def synset_ids(self) -> list[str]:
        return self._column("synset_ids")

    @cached_property
    def synset_names(self) -> list[str]:
        return self._column("synset_names")

    @cached_property
    def lexnames(self) -> list[str]:
        return self._column("lexnames")

    @cached_property
    def lexnumbers(self) -> np.ndarray:
        """Each synset's lexicographer file, by its number in sense keys."""
        numbers = np.zeros(len(self), dtype=np.int64)
        numbers[self.sense_synsets] = [int(key.rpartition("%")[2][2:4]) for key in self.sense_keys]
        return numbers

    @cached_property
    def frames(self) -> np.ndarray:
        return self.arrays.get("frames", np.zeros(len(self), dtype=np.int64))  # new in format 2

    @cached_property
    def lemma_names(self) -> list[str]:
        """Each synset's lemmas, joined by spaces."""
        return self._column("lemma_names")

    @cached_property
    def entry_lemmas(self) -> list[str]:
        return self._column("entry_lemmas")

    @cached_property
    def sense_keys(self) -> list[str]:
        return self._column("sense_keys")

    @cached_property
    def synset_rows(self) -> dict[str, int]:
        return {synset_id: row for row, synset_id in enumerate(self.synset_ids)}

    @cached_property
    def key_synsets(self) -> dict[str, str]:
        """Sense key -> synset id."""
        synset_ids = (self.synset_ids[row] for row in self.sense_synsets.tolist())
        return dict(zip(self.sense_keys, synset_ids, strict=True))

    @cached_property
    def sense_entries(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.entry_pos)), np.diff(self.entry_starts))

    @cached_property
    def inflections(self) -> dict[tuple[str, int], list[str]]:
        """(irregular form, part of speech) -> base forms."""
        lines = map(str.split, self._column("inflections"))
        return {(form, ids.POS.index(pos)): bases for pos, form, *bases in lines}

    @cached_property
    def added(self) -> dict[str, AddedSense]:
        """By id."""
        lines = self._column("added_senses") if "added_senses" in self.arrays else []
        return {fields[0]: AddedSense(*fields) for fields in map(json.loads, lines)}

    def with_added(self, senses: Iterable[AddedSense]) -> Index:
        return Index(self.arrays | {"added_senses": pack_lines(map(json.dumps, senses))})

    def with_lemmas(self, lemmas: Iterable[tuple[str, str]]) -> Index:
        """The same synsets under other (lemma, synset id) pairs, which have no sense keys."""
        senses = sorted(
            (lemma, ids.POS.index(id[-1]), self.synset_rows[id]) for lemma, id in lemmas
        )
        entries = Counter((lemma, pos) for lemma, pos, _ in senses)
        changed = {
            "entry_lemmas": pack_lines(lemma for lemma, _ in entries),
            "entry_pos": np.array([pos for _, pos in entries], dtype=np.uint8),
            "entry_starts": starts_of(list(entries.values())).astype(np.int32),
            "sense_keys": pack_lines("" for _ in senses),
            "sense_synsets": np.array([row for _, _, row in senses], dtype=np.int32),
            "inflections": pack_lines(()),
        }
        return Index(self.arrays | changed)

    def facts(self) -> Iterator[SynsetFacts]:
        """The synsets as `compile` took them."""
        starts, targets, bits = (
            self.arrays[name].tolist() for name in ("edge_starts", "edge_targets", "edge_relations")
        )
        for row, synset_id in enumerate(self.synset_ids):
            related: dict[str, list[str]] = {}
            for edge in range(starts[row], starts[row + 1]):
                for relation in _relations_in(bits[edge]):
                    related.setdefault(relation, []).append(self.synset_ids[targets[edge]])
            names = self.synset_names[row], self.lexnames[row], self.lemma_names[row].split()
            yield SynsetFacts(synset_id, *names, related, int(self.frames[row]))

    @cached_property
    def semcor_synsets(self) -> frozenset[str]:
        """The synsets that SemCor has a label for, which the paper's No15- slice leaves out."""
        return frozenset(self._column("semcor_synsets"))

    def with_semcor(self, synset_ids: Iterable[str]) -> Index:
        return Index(self.arrays | {"semcor_synsets": pack_lines(sorted(set(synset_ids)))})

    def entry(self, lemma: str, pos: int) -> int | None:
        lemmas = self.entry_lemmas
        entry = bisect_left(lemmas, lemma)
        while entry < len(lemmas) and lemmas[entry] == lemma:
            if self.entry_pos[entry] == pos:
                return entry
            entry += 1
        return None

    def senses(self, entry: int) -> range:
        return range(self.entry_starts[entry], self.entry_starts[entry + 1])

    def related(self, row: int, relation: str) -> list[int]:
        edges = slice(*self.arrays["edge_starts"][row : row + 2])
        holds = self.arrays["edge_relations"][edges] >> RELATIONS.index(relation) & 1
        return self.arrays["edge_targets"][edges][holds > 0].tolist()

    @property
    def relations(self) -> csr_array:
        """Synset by synset; bit `i` of a value is set where `RELATIONS[i]` holds."""
        parts = (self.arrays[name] for name in ("edge_relations", "edge_targets", "edge_starts"))
        return csr_array(tuple(parts), shape=(len(self), len(self)))

    def adjacency(self, relations: Sequence[str]) -> csr_array:
        """EWISER's `A`: each row weighs a synset's N neighbours by 1/N.

        A relation with a star, as in `hypernym*`, stands for its transitive closure.
        """
        if unknown := sorted({r.removesuffix("*") for r in relations} - set(RELATIONS)):
            raise SettingError(f"Unknown relations {unknown}. Choose from {list(RELATIONS)}.")
        graph = self._edges(r.removesuffix("*") for r in relations)
        for relation in (r[:-1] for r in relations if r.endswith("*")):
            reached, size = self._edges([relation]), -1
            while reached.nnz > size:
                reached, size = reached + reached @ reached, reached.nnz
            graph = graph + reached
        weights = diags_array(1 / np.maximum(np.diff(graph.indptr), 1), dtype=np.float32)
        return csr_array(weights @ graph).sorted_indices()

    def _edges(self, relations: Iterable[str]) -> csr_array:
        mask = sum(1 << RELATIONS.index(relation) for relation in set(relations))
        graph = self.relations.astype(bool)
        graph.data[:] = self.arrays["edge_relations"] & mask > 0
        graph.eliminate_zeros()
        return graph


@cache
def _relations_in(bits: int) -> list[str]:
    return [relation for place, relation in enumerate(RELATIONS) if bits >> place & 1]


def pack_lines(lines: Iterable[str]) -> np.ndarray:
    return np.frombuffer("".join(f"{line}\n" for line in lines).encode(), dtype=np.uint8)


@cache
def shipped_index() -> Index:
    """WordNet 3.0 as it ships, for what must work without a model, such as a stored doc."""
    return Index.from_bytes((SHIPPED_MODELS / "en" / INDEX_FILE).read_bytes())
