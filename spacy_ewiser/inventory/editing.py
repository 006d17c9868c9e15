"""An index with users' own senses in it."""

import zlib
from collections.abc import Iterator, Sequence
from itertools import count

from . import ids
from .index import AddedSense, Index, SynsetFacts
from .lexicon import spelling

_FIRST_OFFSET, _OFFSETS = 90_000_000, 10_000_000  # WordNet's own end near 15 million
_FIRST_LEX_ID = 50  # in a sense key; WordNet's own are far lower
_VOWELS = "aeiou"


class IndexEditor:
    """Collects new synsets. Each is its lemmas' last sense, so WordNet's keep their names."""

    def __init__(self, index: Index) -> None:
        self.index, self.added = index, dict(index.added)
        self._facts: list[SynsetFacts] = []
        self._senses: list[tuple[str, str]] = []
        self._keys: dict[tuple[str, int], list[str]] = {}

    def add(
        self,
        lemmas: Sequence[str],
        gloss: str,
        examples: Sequence[str],
        hypernyms: Sequence[str],
        like: Sequence[int],
    ) -> AddedSense:
        """`like` are the rows of its neighbours in the graph. It takes its part of speech, its
        lexicographer file and its frames from the first.
        """
        index, model = self.index, like[0]
        letter = index.synset_ids[model][-1]
        pos = ids.POS.index(letter)
        # From its content, so that a sense has one id in every model that has it.
        start = zlib.crc32(f"{lemmas[0]} {gloss}".encode())
        offsets = (_FIRST_OFFSET + offset % _OFFSETS for offset in count(start))
        synset_id = next(i for o in offsets if (i := ids.synset_id(o, letter)) not in self.added)
        for lemma in dict.fromkeys(map(spelling, lemmas)):
            keys = self._keys_of(lemma, pos)
            stem = f"{lemma}%{pos + 1}:{index.lexnumbers[model]:02}:"
            keys.append(next(k for n in count(_FIRST_LEX_ID) if (k := f"{stem}{n}::") not in keys))
            self._senses.append((keys[-1], synset_id))
        first = spelling(lemmas[0])
        name = f"{first}.{letter}.{len(self._keys_of(first, pos)):02}"
        lexname = index.lexnames[model]
        related = {"hypernym": hypernyms, "similar": [index.synset_ids[row] for row in like]}
        frames = int(index.frames[model])
        self._facts.append(SynsetFacts(synset_id, name, lexname, lemmas, related, frames))
        sense = AddedSense(synset_id, name, lexname, lemmas, gloss, examples, hypernyms)
        self.added[synset_id] = sense
        return sense

    def _keys_of(self, lemma: str, pos: int) -> list[str]:
        entry = self.index.entry(lemma, pos)
        senses = () if entry is None else self.index.senses(entry)
        return self._keys.setdefault((lemma, pos), [self.index.sense_keys[s] for s in senses])

    def compiled(self) -> Index:
        index = self.index
        inflections = {place: list(bases) for place, bases in index.inflections.items()}
        for lemma, pos in self._keys:
            for form in _spelling_changes(lemma, pos) if index.entry(lemma, pos) is None else ():
                inflections.setdefault((form, pos), []).append(lemma)
        edited = Index.compile(
            [*index.facts(), *self._facts],
            [*index.key_synsets.items(), *self._senses],
            [(ids.POS[pos], form, bases) for (form, pos), bases in inflections.items()],
        )
        return edited.with_semcor(index.semcor_synsets).with_added(self.added.values())


def _spelling_changes(lemma: str, pos: int) -> Iterator[str]:
    """The regular forms that WordNet's suffix rules miss and it lists instead: "blogged"."""
    endings = {ids.VERB: ("ed", "ing"), ids.ADJ: ("er", "est")}.get(pos, ())
    if len(lemma) < 3 or not lemma.isalpha():
        return
    if lemma[-1] == "y" and lemma[-2] not in _VOWELS:
        yield from (f"{lemma[:-1]}i{ending}" for ending in endings if ending != "ing")
    elif lemma[-1] not in _VOWELS + "wxy" and lemma[-2] in _VOWELS and lemma[-3] not in _VOWELS:
        yield from (lemma + lemma[-1] + ending for ending in endings)
