"""Small values that stand in for NLTK's `Synset` and `Lemma`."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial, total_ordering
from itertools import islice
from typing import Any

import numpy as np

from ..util.errors import AddedSenseError, SettingError
from . import nltk_wordnet, reference
from .build import id_of
from .index import AddedSense, shipped_index
from .names import shipped_names


@total_ordering
class _StandIn:
    """Passes on to NLTK's object, under its reader's lock, whatever it cannot answer itself."""

    __slots__ = ()

    @property
    def nltk(self) -> Any:
        raise NotImplementedError

    def name(self) -> str:
        raise NotImplementedError

    def _is_nltks(self, attribute: str) -> bool:
        return hasattr(self.nltk, attribute)

    # NLTK compares and hashes by this attribute.
    _name = property(lambda self: self.name())

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("__") or not self._is_nltks(attribute):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {attribute!r}")
        value = getattr(self.nltk, attribute)
        if not callable(value):
            return value

        def call(*args: Any, **kwargs: Any) -> Any:
            run = partial(value, *map(_theirs, args), **{k: _theirs(v) for k, v in kwargs.items()})
            with nltk_wordnet.lock:
                try:
                    result = run()
                except LookupError as error:
                    if "omw-" not in str(error):
                        raise
                    nltk_wordnet.fetch_omw()
                    result = run()
                # Private methods are called by NLTK itself, which expects its own objects.
                return result if attribute.startswith("_") else _ours(result)

        return call

    def __eq__(self, other: object) -> bool:
        return self.name() == other._name if hasattr(other, "_name") else NotImplemented

    def __lt__(self, other: Any) -> bool:
        return self.name() < other._name if hasattr(other, "_name") else NotImplemented

    def __hash__(self) -> int:
        return hash(self.name())


class Synset(_StandIn):
    """A WordNet 3.0 synset, from its id, its name, a sense key, an ILI id or an `oewn-` id.

    The methods here answer from the package. Any other is passed on to NLTK, which needs its data.
    """

    __slots__ = ("_row", "id")

    def __init__(self, id: str) -> None:
        rows = shipped_index().synset_rows
        self.id = id if type(id) is str and id in rows else _resolved(id)
        self._row: int = rows[self.id]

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

    def definition(self, lang: str = "eng") -> str:
        if lang != "eng":
            return self.__getattr__("definition")(lang)
        return reference.lines(reference.DEFINITIONS)[self._row]

    def examples(self, lang: str = "eng") -> list[str]:
        if lang != "eng":
            return self.__getattr__("examples")(lang)
        return reference.lines(reference.EXAMPLES)[self._row].split("\t")[:-1]

    def _linked(self, relation: str) -> list[Synset]:
        index = shipped_index()
        return [Synset(index.synset_ids[row]) for row in index.related(self._row, relation)]

    def hypernyms(self) -> list[Synset]:
        return self._linked("hypernym")

    def instance_hypernyms(self) -> list[Synset]:
        return self._linked("instance_hypernym")

    def hyponyms(self) -> list[Synset]:
        return self._linked("hyponym")

    def instance_hyponyms(self) -> list[Synset]:
        return self._linked("instance_hyponym")

    def hypernym_paths(self) -> list[list[Synset]]:
        above = self.hypernyms() + self.instance_hypernyms()
        return [[*path, self] for other in above for path in other.hypernym_paths()] or [[self]]

    def root_hypernyms(self) -> list[Synset]:
        return list(dict.fromkeys(path[0] for path in self.hypernym_paths()))

    def closure(self, rel: Callable, depth: int = -1) -> Iterator[Synset]:
        from nltk.util import acyclic_breadth_first

        return islice(acyclic_breadth_first(self, rel, depth), 1, None)

    @property
    def oewn_id(self) -> str | None:
        """In Open English WordNet 2025, which leaves out most proper nouns."""
        found = reference.lines(reference.OEWN_IDS)[self._row]
        return f"oewn-{found}" if found else None

    @property
    def vector(self) -> np.ndarray:
        return reference.vector(self._row)

    @property
    def ili(self) -> str | None:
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

    def _is_nltks(self, attribute: str) -> bool:
        """Notebooks and data frames probe for attributes; that must not open WordNet."""
        return hasattr(_blank_nltk_synset(), attribute)

    def __reduce__(self) -> tuple[type, tuple]:
        return Synset, (self.id,)

    def __repr__(self) -> str:
        return f"Synset('{self.name()}')"


class Lemma(_StandIn):
    """A word of a synset, as `Synset.lemmas()` gives it."""

    __slots__ = ("_lang", "_owner", "_word")

    def __init__(self, synset: Synset, name: str, lang: str) -> None:
        self._owner, self._word, self._lang = synset, name, lang

    def name(self) -> str:
        return self._word

    def synset(self) -> Synset:
        return self._owner

    @property
    def nltk(self) -> Any:
        """NLTK's own object, which is not safe to share between threads."""
        with nltk_wordnet.lock:
            return next(x for x in self._owner.nltk.lemmas(self._lang) if x.name() == self._word)

    def __reduce__(self) -> tuple[type, tuple]:
        return Lemma, (self._owner, self._word, self._lang)

    def __repr__(self) -> str:
        return f"Lemma('{self._owner.name()}.{self._word}')"


class AddedSynset(Synset):
    """A sense that a user added to a model. NLTK knows nothing of it."""

    __slots__ = ("_known", "_sense")

    def __init__(self, id: str, known: Mapping[str, AddedSense]) -> None:
        self.id, self._sense, self._known = id, known[id], known

    def name(self) -> str:
        return self._sense.name

    def lexname(self) -> str:
        return self._sense.lexname

    def lemma_names(self, lang: str = "eng") -> list[str]:
        return list(self._sense.lemma_names) if lang == "eng" else []

    def definition(self, lang: str = "eng") -> str:
        return self._sense.gloss

    def examples(self, lang: str = "eng") -> list[str]:
        return list(self._sense.examples)

    def _linked(self, relation: str) -> list[Synset]:
        above = self._sense.hypernyms if relation == "hypernym" else ()
        return [synset_of(hypernym, self._known) for hypernym in above]

    @property
    def oewn_id(self) -> None:
        return None

    @property
    def vector(self) -> np.ndarray:
        raise AddedSenseError(f"{self.name()} was added to a model, which alone has its vector.")

    @property
    def ili(self) -> None:
        return None

    @property
    def nltk(self) -> Any:
        raise AddedSenseError(f"{self.name()} was added to the model, so NLTK does not know it.")

    def __reduce__(self) -> tuple[type, tuple]:
        return AddedSynset, (self.id, lineage(self.id, self._known))


def _resolved(name: object) -> str:
    found = shipped_names().resolve(name) if isinstance(name, str) else []
    if len(found) > 1:
        raise SettingError(f"{name!r} may be {' or '.join(found)}. Add its part of speech.")
    if not found:
        raise SettingError(
            f"{name!r} names no synset of WordNet 3.0. Give an id such as '09213565-n', a name "
            "such as 'bank.n.01', a sense key, an ILI id or an Open English WordNet id."
        )
    return found[0]


def synset_of(id: str, added: Mapping[str, AddedSense]) -> Synset:
    return AddedSynset(id, added) if id in added else Synset(id)


def lineage(id: str, added: Mapping[str, AddedSense]) -> dict[str, AddedSense]:
    """An added sense and the added ones above it: all that it takes to stand alone."""
    found = {id: added[id]} if id in added else {}
    for hypernym in added[id].hypernyms if found else ():
        found |= lineage(hypernym, added)
    return found


def _blank_nltk_synset() -> Any:
    from nltk.corpus.reader import wordnet

    return wordnet.Synset(None)


def _theirs(value: Any) -> Any:
    return value.nltk if isinstance(value, _StandIn) else value


def _ours(value: Any) -> Any:
    """NLTK's answer with our stand-ins in it, so that it too is safe in threads and pickles."""
    from nltk.corpus.reader import wordnet

    if isinstance(value, wordnet.Synset):
        return Synset(id_of(value))
    if isinstance(value, wordnet.Lemma):
        return Lemma(_ours(value.synset()), value.name(), value.lang())
    if type(value) in (list, tuple, set):
        return type(value)(map(_ours, value))
    if isinstance(value, Iterator):
        return iter([_ours(item) for item in value])
    return value
