"""Answers to a corpus's instances: from the component, on given words or on running text."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from ..corpora.document import Document, Mention
from ..inventory import ids
from ..inventory.index import Index
from ..inventory.lexicon import Lexicon
from ..pipeline.docs import given_doc, mention_tokens
from ..pipeline.scorer import answer, senses_by_token
from ..wsd.reading import Reading

# The corpus has fixed each instance's extent, lemma and tag.
GIVEN: dict[str, Any] = {"trust_tags": True, "multiwords": False}


def instance_answers(document: Document, doc: Doc) -> Iterator[tuple[str, Reading]]:
    """The id and the answer of each instance that has one, however `doc` is tokenised."""
    senses, instances = (
        senses_by_token(doc),
        [mention for mention in document.mentions if mention.id],
    )
    for mention, tokens in zip(instances, mention_tokens(doc, instances), strict=True):
        if found := answer(senses, tokens):
            yield mention.id, found


def run(nlp: Language, documents: Sequence[Document], raw: bool) -> dict[str, Reading]:
    """Unless `raw`, the component must have the `GIVEN` settings."""
    texts = (d.text if raw else given_doc(nlp.vocab, d) for d in documents)
    docs = zip(documents, nlp.pipe(texts), strict=True)
    return dict(pair for document, doc in docs for pair in instance_answers(document, doc))


def first_senses(index: Index, instances: Iterable[Mention]) -> dict[str, tuple[str, ...]]:
    lexicon = Lexicon(index)
    entries = {
        mention.id: lexicon.find(mention.lemma, ids.UNIVERSAL_POS.index(mention.pos))
        for mention in instances
        if mention.pos in ids.UNIVERSAL_POS
    }
    return {
        name: (index.sense_keys[index.senses(entry)[0]],)
        for name, entry in entries.items()
        if entry is not None
    }


def offset_keys(index: Index) -> set[str]:
    return set(map(ids.offset_key, index.synset_ids))


def as_offset_keys(readings: Mapping[str, Reading]) -> dict[str, tuple[str, ...]]:
    return {name: (ids.offset_key(reading.synset_ids[0]),) for name, reading in readings.items()}
