"""A small value that stands in for NLTK's `Synset`."""

from collections.abc import Iterator
from functools import total_ordering
from typing import Any

from ..errors import SettingError
from . import nltk_wordnet
from .build import id_of
from .index import shipped_index


@total_ordering
class Synset:
    """A WordNet 3.0 synset, made from its id: `Synset("09213565-n")`.

    The methods here need no NLTK data. Every other method of NLTK's class is passed on to it.
    """

    __slots__ = ("_row", "id")

    def __init__(self, id: str) -> None:
        row = shipped_index().synset_rows.get(id)
        if row is None:
            raise SettingError(f"{id!r} is not a WordNet 3.0 synset id such as '09213565-n'.")
        self.id = id
        self._row: int = row

    def name(self) -> str:
        return shipped_index().synset_names[self._row]

    def offset(self) -> int:
        return int(self.id[:-2])

    def pos(self) -> str:
        """As in NLTK, `s` for a satellite adjective."""
        return self.name().rsplit(".", 2)[1]

    def lexname(self) -> str:
        return shipped_index().lexnames[self._row]

    def lemma_names(self, lang: str = "eng") -> list[str]:
        if lang != "eng":
            return self.__getattr__("lemma_names")(lang)
        return shipped_index().lemma_names[self._row].split()

    @property
    def ili(self) -> str:
        return f"i{self._row + 1}"

    @property
    def nltk(self) -> Any:
        """NLTK's own object, which is not safe to share between threads."""
        with nltk_wordnet.lock:
            reader = nltk_wordnet.shared_reader()
            found = reader.synset_from_pos_and_offset(self.id[-1], self.offset())
        if found is None or found.lemma_names() != self.lemma_names():
            raise nltk_wordnet.wrong_build(f"{self.id} is not {self.name()} there")
        return found

    # NLTK compares and hashes synsets by this attribute.
    _name = property(name)

    def __getattr__(self, attribute: str) -> Any:
        # Notebooks and data frames probe for attributes; that must not open WordNet.
        if attribute.startswith("__") or not hasattr(_blank_nltk_synset(), attribute):
            raise AttributeError(f"'Synset' object has no attribute {attribute!r}")
        value = getattr(self.nltk, attribute)
        if not callable(value):
            return value

        def call(*args: Any, **kwargs: Any) -> Any:
            with nltk_wordnet.lock:
                result = value(*map(_theirs, args), **{k: _theirs(v) for k, v in kwargs.items()})
                # Private methods are called by NLTK itself, which expects its own objects.
                return result if attribute.startswith("_") else _ours(result)

        return call

    def __eq__(self, other: object) -> bool:
        return self.name() == other._name if hasattr(other, "_name") else NotImplemented

    def __lt__(self, other: Any) -> bool:
        return self.name() < other._name if hasattr(other, "_name") else NotImplemented

    def __hash__(self) -> int:
        return hash(self.name())

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return Synset, (self.id,)

    def __repr__(self) -> str:
        return f"Synset('{self.name()}')"


def _blank_nltk_synset() -> Any:
    from nltk.corpus.reader import wordnet

    return wordnet.Synset(None)


def _theirs(value: Any) -> Any:
    return value.nltk if isinstance(value, Synset) else value


def _ours(value: Any) -> Any:
    """NLTK's answer with our synsets in it, so that it too is safe in threads and pickles."""
    from nltk.corpus.reader import wordnet

    if isinstance(value, wordnet.Synset):
        return Synset(id_of(value))
    if type(value) in (list, tuple, set):
        return type(value)(map(_ours, value))
    if isinstance(value, Iterator):
        return iter([_ours(item) for item in value])
    return value
