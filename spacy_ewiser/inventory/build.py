"""Compile the index from NLTK's WordNet."""

from typing import Any

from . import ids
from .index import Index, SynsetFacts

_SYNSET_RELATIONS = {
    "hypernym": ("hypernyms",),
    "hyponym": ("hyponyms",),
    "similar": ("similar_tos",),
    "verb_group": ("verb_groups",),
    "meronym": ("part_meronyms", "member_meronyms", "substance_meronyms"),
    "holonym": ("part_holonyms", "member_holonyms", "substance_holonyms"),
    "topic": ("topic_domains",),
    "instance_hypernym": ("instance_hypernyms",),
    "instance_hyponym": ("instance_hyponyms",),
}
_LEMMA_RELATIONS = {
    "derivation": "derivationally_related_forms",
    "pertainym": "pertainyms",
    "antonym": "antonyms",
}


def id_of(synset: Any) -> str:
    return ids.synset_id(synset.offset(), synset.pos())


def build_index(wordnet: Any) -> Index:
    with wordnet.open("index.sense") as lines:
        rows = sorted(map(str.split, lines), key=lambda row: int(row[2]))
    senses = [
        (key, ids.synset_id(int(offset), ids.POS[ids.key_pos(key)])) for key, offset, *_ in rows
    ]
    inflections = []
    for pos, name in zip(ids.POS, ("noun", "verb", "adj", "adv"), strict=True):
        bases: dict[str, list[str]] = {}
        with wordnet.open(f"{name}.exc") as lines:
            for form, *lemmas in map(str.split, lines):
                bases.setdefault(form, []).extend(lemmas)
        inflections += [(pos, form, lemmas) for form, lemmas in bases.items()]
    return Index.compile(map(_facts, wordnet.all_synsets()), senses, inflections)


def _facts(synset: Any) -> SynsetFacts:
    related = {
        relation: [id_of(other) for method in methods for other in getattr(synset, method)()]
        for relation, methods in _SYNSET_RELATIONS.items()
    }
    for relation, method in _LEMMA_RELATIONS.items():
        others = (other for lemma in synset.lemmas() for other in getattr(lemma, method)())
        related[relation] = [id_of(other.synset()) for other in others]
    frames = sum(
        1 << frame for frame in {f for lemma in synset.lemmas() for f in lemma.frame_ids()}
    )
    names = synset.name(), synset.lexname(), synset.lemma_names()
    return SynsetFacts(id_of(synset), *names, related, frames)
