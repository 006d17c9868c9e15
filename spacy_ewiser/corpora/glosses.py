"""WordNet's own text: each synset's definition and its examples."""

from collections.abc import Iterator, Sequence
from typing import Any

from ..inventory import ids
from ..inventory.index import Index
from ..inventory.protocol import SENSE, Inventory
from ..text.words import Words
from .document import Document, Mention


def synsets_in_order(wordnet: Any, index: Index) -> Iterator[Any]:
    for synset_id in index.synset_ids:
        yield wordnet.synset_from_pos_and_offset(synset_id[-1], int(synset_id[:-2]))


def definition(lemma: str, gloss: str, key: str) -> Document:
    """The text "lemma : definition", in which the lemma is labelled."""
    mention = Mention(((0, len(lemma)),), (key,))
    return Document(key, f"{lemma.replace('_', ' ')} : {gloss}", [mention])


def summary(lemmas: Sequence[str], gloss: str) -> Document:
    """The synonyms and the definition, for a sentence encoder."""
    names = ", ".join(name.replace("_", " ") for name in lemmas[:4])
    return Document(lemmas[0], f"{names}: {gloss}")


def find_example_word(
    inventory: Inventory, words: Words, synset_id: str
) -> tuple[Sequence[int], str] | None:
    """Which words of a synset's example stand for it, and their sense key."""
    index = inventory.index
    pos, row = ids.POS.index(synset_id[-1]), index.synset_rows[synset_id]
    matches = sorted(inventory.matches(words), key=lambda match: (-len(match.words), match.gap))
    places = [(match.words, inventory.candidates(match.entries)) for match in matches]
    places += [((i,), inventory.choices(form)[pos]) for i, form in enumerate(words.forms)]
    for place, candidates in places:
        for sense in candidates[:, SENSE]:
            if index.sense_synsets[sense] == row:
                return place, index.sense_keys[sense]
    return None
