"""The many ways to name a synset: a sense key, NLTK's name, an offset, or another wordnet's id."""

import re
from functools import cache, cached_property

from . import ids
from .index import Index, shipped_index
from .reference import oewn_rows

_OFFSET = re.compile(r"(?:wn:|eng-30-|omw-en-)?([nvars]?)(\d{1,8})(?:[-.]?([nvars]))?")
_ILI = re.compile(r"(?:ili:)?i(\d{1,6})")
_OEWN = re.compile(r"oewn-(\d{8})-([nvars])")
_NAME = re.compile(r"(.+)\.([nvars])\.(\d{1,3})")


class SynsetNames:
    def __init__(self, index: Index) -> None:
        self.index = index

    @cached_property
    def _by_name(self) -> dict[str, str]:
        return dict(zip(self.index.synset_names, self.index.synset_ids, strict=True))

    def resolve(self, name: str) -> list[str]:
        """The ids that `name` can mean: none, one, or several for an offset without its letter."""
        name = "_".join(name.lower().split())
        if "%" in name:  # some corpora spell a satellite %3
            name = ids.plain_key(name)
            found = [self.index.key_synsets.get(key) for key in (name, name.replace("%3", "%5"))]
        elif match := _ILI.fullmatch(name):
            rank = int(match[1])
            found = [*shipped_index().synset_ids[rank - 1 : rank]]
        elif match := _OEWN.fullmatch(name):
            row = oewn_rows().get(ids.synset_id(int(match[1]), match[2]))
            found = [] if row is None else [shipped_index().synset_ids[row]]
        elif match := _OFFSET.fullmatch(name):
            found = [ids.synset_id(int(match[2]), pos) for pos in match[3] or match[1] or ids.POS]
        elif match := _NAME.fullmatch(name):
            found = [self._by_name.get(name) or self._numbered(match[1], match[2], int(match[3]))]
        else:
            found = []
        return [id for id in dict.fromkeys(found) if id and id in self.index.synset_rows]

    def _numbered(self, lemma: str, pos: str, number: int) -> str | None:
        """As in NLTK, `s` counts only a lemma's satellites, and `a` all its adjectives."""
        index = self.index
        entry = index.entry(lemma, ids.POS.index(pos.replace("s", "a")))
        keys = [] if entry is None else [index.sense_keys[sense] for sense in index.senses(entry)]
        keys = [key for key in keys if pos != "s" or "%5" in key]
        return index.key_synsets[keys[number - 1]] if 0 < number <= len(keys) else None


@cache
def shipped_names() -> SynsetNames:
    return SynsetNames(shipped_index())
