"""What a doc stores for each token: one tuple of plain values. Labels are stored the same way.

A record has the key of a token extension, so spaCy carries it through DocBin, pickling,
`Doc.from_docs` and `Span.as_doc`. But the last two move records by character offset alone, and a
cut doc keeps those of the text that was cut away, which a join then lays over other words. So each
record has a name of its own, which no other overwrites, and says which word it was made for.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple, cast
from weakref import WeakKeyDictionary
from zlib import crc32

import numpy as np
from spacy.attrs import IDX, LENGTH, ORTH
from spacy.strings import get_string_id
from spacy.tokens import Doc, Token

from ..inventory.index import WORDNET, AddedSense
from ..inventory.synset import Synset, lineage, synset_of
from ..util.errors import ModelError
from ..wsd.reading import Reading

FORMAT = 3
EXTENSION = "ewiser_record"
_CHECK = (1 << 24) - 1  # enough of a word's hash to tell it from another, and too little to name it


class Record(NamedTuple):
    format: int
    synset_ids: tuple[str, ...]  # best first
    probabilities: tuple[float, ...]
    sense_key: str | None  # of the best
    offsets: tuple[int, ...]  # in characters, from this token to each token that shares the sense
    reason: str | None
    added: Sequence[Sequence] = ()  # each `AddedSense` that the ids need; from format 2
    # From format 3.
    inventory: str = WORDNET  # which the ids refer to
    length: int = 0  # of the token
    check: int = 0  # of its text
    stamp: int = 0  # of the whole text that the token was in
    start: int = 0  # where it was there
    is_label: bool = False

    def synset(self, rank: int = 0) -> Synset:
        synset_id, added = self.synset_ids[rank], {s[0]: AddedSense(*s) for s in self.added}
        if self.inventory != WORDNET and synset_id not in added:
            raise ModelError(
                f"{synset_id} is a sense of the inventory {self.inventory!r}, and `Synset` knows "
                "WordNet's. Read `synset_id`."
            )
        return synset_of(synset_id, added)


class _Lookup:
    """The keys of those of a doc's records that fit its text, by the offset of their token."""

    def __init__(self, doc: Doc) -> None:
        self.data = data = cast(dict, doc.user_data)
        self.size, self._stamp = len(data), 0
        self.keys: dict[int, list[tuple]] = {}
        self.doubtful: set[tuple] = set()
        text, placements = None, cast(dict[tuple[int, int], list], {})
        for key in filter(_is_record, data):
            record, start = _record(data[key]), key[2]
            text, fits = doc.text if text is None else text, not record.length
            if record.length and 0 <= start < len(text):
                fits = get_string_id(text[start : start + record.length]) & _CHECK == record.check
                placed = placements.setdefault((record.stamp, start - record.start), [])
                placed.append((start, fits, key))
            if fits:
                self.keys.setdefault(start, []).append(key)
        for placed in placements.values():
            self.doubtful.update(_by_chance(placed))

    def stamp(self, doc: Doc) -> int:
        """Kept, so that labelling each token of a long doc takes no longer than reading it."""
        self._stamp = self._stamp or crc32(_places(doc).tobytes())
        return self._stamp

    def is_current(self, doc: Doc) -> bool:
        return doc.user_data is self.data and len(self.data) == self.size

    def own(self, start: int, length: int) -> Record | None:
        """Of a token. One that two different records fit has none."""
        found, is_sure = None, False
        for key, record in self._at(start):
            if record.length in (0, length) or self._is_merged(record, start, length):
                if found and found[1:7] != record[1:7]:
                    return None
                found, is_sure = record, is_sure or key not in self.doubtful
        return found if is_sure else None

    def _at(self, start: int) -> list[tuple[tuple, Record]]:
        return [(k, _record(self.data[k])) for k in self.keys.get(start, ()) if k in self.data]

    def _is_merged(self, record: Record, start: int, length: int) -> bool:
        """Whether the token is now the record's whole multiword, and nothing else."""
        last, parts = record.offsets[-1], []
        for offset in () if record.offsets[0] else record.offsets:
            parts += [r for _, r in self._at(start + offset) if _is_partner(record, r, offset)][:1]
        gaps = length - sum(part.length for part in parts)
        return len(parts) == len(record.offsets) > gaps and last + parts[-1].length == length


_lookups: WeakKeyDictionary[Doc, _Lookup] = WeakKeyDictionary()


def _lookup(doc: Doc) -> _Lookup:
    lookup = _lookups.get(doc)
    if lookup is None or not lookup.is_current(doc):
        lookup = _lookups[doc] = _Lookup(doc)
    return lookup


def _places(doc: Doc) -> np.ndarray:
    """Each token's offset, length and hash."""
    return doc.to_array([IDX, LENGTH, ORTH]).reshape(-1, 3)


def _is_record(key: Any) -> bool:
    is_extension = type(key) is tuple and len(key) == 4 and key[0] == "._."
    return is_extension and str(key[1]).partition(" ")[0] == EXTENSION


def _record(stored: Sequence) -> Record:
    if stored[0] > FORMAT:
        raise ModelError(
            f"This doc's senses are in format {stored[0]}, and this release reads up to {FORMAT}. "
            "Upgrade spacy-ewiser."
        )
    return Record(*stored)


def _by_chance(placed: list[tuple[int, bool, tuple]]) -> list[tuple]:
    """Of records that moved together, one run is on its own words. Others fit only by chance."""
    runs = [list(run) for fits, run in groupby(sorted(placed), lambda item: item[1]) if fits]
    *shorter, longest = sorted(runs, key=len) or [[]]
    own = set() if shorter and len(shorter[-1]) == len(longest) else {key for *_, key in longest}
    return [key for *_, key in placed if key not in own]


def replace_all(
    doc: Doc,
    readings: Sequence[Reading],
    added: Mapping[str, AddedSense] | None = None,
    inventory: str = WORDNET,
) -> None:
    """Make `readings` the doc's only records."""
    data, table = cast(dict, doc.user_data), _places(doc)
    for key in list(filter(_is_record, data)):
        del data[key]
    _lookups.pop(doc, None)
    data.update(_stored(table.tolist(), crc32(table.tobytes()), readings, added, inventory))


def replace_one(token: Token, readings: Sequence[Reading]) -> None:
    """`readings` has one of this token alone, or none."""
    lookup, place = _lookup(token.doc), (token.idx, len(token), get_string_id(token.text))
    for key in lookup.keys.pop(token.idx, ()):
        lookup.data.pop(key, None)
    for key, record in _stored({token.i: place}, lookup.stamp(token.doc), readings, None, WORDNET):
        lookup.data[key], lookup.keys[token.idx] = record, [key]
        lookup.doubtful.discard(key)
    lookup.size = len(lookup.data)


def _stored(
    places: Any,
    stamp: int,
    readings: Sequence[Reading],
    added: Mapping[str, AddedSense] | None,
    inventory: str,
) -> Iterator[tuple[tuple, tuple]]:
    # Of the answers too, since one text may have been read in two ways.
    answers = " ".join(r.reason or r.synset_ids[0] for r in readings)
    name = f"{EXTENSION} {crc32(answers.encode(), stamp)} "
    for tokens, synset_ids, chances, sense_key, reason, is_label in readings:
        own = _needed(synset_ids, added) if added else ()
        for token in tokens:
            start, length, orth = places[token]
            offsets = (0,) if len(tokens) == 1 else tuple(places[t][0] - start for t in tokens)
            yield (
                ("._.", f"{name}{start}", start, None),
                (FORMAT, synset_ids, chances, sense_key, offsets, reason, own, inventory)
                + (length, orth & _CHECK, stamp, start, is_label),
            )


def _needed(synset_ids: Sequence[str], added: Mapping[str, AddedSense]) -> tuple[tuple, ...]:
    return tuple(tuple(sense) for id in synset_ids for sense in lineage(id, added).values())


def read(token: Token) -> Record | None:
    return _lookup(token.doc).own(token.idx, len(token))


def partners(token: Token, record: Record) -> list[Token]:
    """The tokens that still share `record`, which is this token's, with it."""
    if len(record.offsets) == 1:
        return [token]
    # A token has at least one character, so the offsets bound the distance in tokens.
    nearby = token.doc[max(0, token.i + record.offsets[0]) : token.i + record.offsets[-1] + 1]
    placed = (other for other in nearby if other.idx - token.idx in record.offsets)
    return [other for other in placed if _is_partner(record, read(other), other.idx - token.idx)]


def _is_label(record: Record) -> bool:
    """Formats 1 and 2 do not say, but a sense that was set by hand is certain and has no key."""
    is_certain = not record.sense_key and tuple(record.probabilities) == (1,)
    return record.is_label or (record.format < 3 and is_certain)


def _is_partner(record: Record, other: Record | None, distance: int) -> bool:
    moved = tuple(offset - distance for offset in record.offsets)
    return other is not None and (other.stamp, tuple(other.offsets)) == (record.stamp, moved)


def read_all(doc: Doc) -> Iterator[Reading]:
    """Each stored word or multiword once, in order."""
    lookup = _lookup(doc)
    for i, (start, length, _) in enumerate(_places(doc).tolist()):
        if record := lookup.own(start, length):
            tokens: tuple[int, ...] = (i,)
            if len(record.offsets) > 1:
                tokens = tuple(other.i for other in partners(doc[i], record))
            if tokens[0] == i:
                yield Reading(tokens, *record[1:4], record.reason, _is_label(record))
