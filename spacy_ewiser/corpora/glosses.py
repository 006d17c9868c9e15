"""WordNet's own text: each synset's definition and its examples."""

from collections.abc import Iterator, Sequence
from typing import Any

from .. import ids
from ..inventory.index import Index
from ..inventory.multiwords import MultiwordFinder
from ..words import Words
from .document import Document, Unit


def synsets_in_order(wordnet: Any, index: Index) -> Iterator[Any]:
    for synset_id in index.synset_ids:
        yield wordnet.synset_from_pos_and_offset(synset_id[-1], int(synset_id[:-2]))


def definition(synset: Any) -> Document:
    """The text "lemma : definition", in which the lemma is labelled."""
    lemma = synset.lemmas()[0]
    name = lemma.name().replace("_", " ")
    unit = Unit(((0, len(name)),), (lemma.key(),))
    return Document(synset.name(), f"{name} : {synset.definition()}", [unit])


def summary(synset: Any) -> Document:
    """The synonyms and the definition, for a sentence encoder."""
    names = ", ".join(name.replace("_", " ") for name in synset.lemma_names()[:4])
    return Document(synset.name(), f"{names}: {synset.definition()}")


def find_example_word(
    finder: MultiwordFinder, words: Words, synset_id: str
) -> tuple[Sequence[int], str] | None:
    """Which words of a synset's example stand for it, and their sense key."""
    lexicon, index = finder.lexicon, finder.lexicon.index
    pos, row = ids.POS.index(synset_id[-1]), index.synset_rows[synset_id]
    matches = sorted(finder.find(words), key=lambda match: (-len(match.words), match.gap))
    places = [(match.words, lexicon.candidates(list(match.entries))) for match in matches]
    places += [((i,), lexicon.choices(form)[pos]) for i, form in enumerate(words.forms)]
    for place, candidates in places:
        for sense in candidates[:, 0]:
            if index.sense_synsets[sense] == row:
                return place, index.sense_keys[sense]
    return None
