"""A corpus's documents as docs, and the docs' answers to its instances."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from spacy.attrs import IDX, LENGTH
from spacy.language import Language
from spacy.parts_of_speech import IDS
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..corpora.document import Document, Mention
from ..text import no_sense
from ..wsd.reading import Reading
from . import records
from .metrics import answer, senses_by_token

# The component's settings where the corpus has fixed each instance's extent, lemma and tag.
GIVEN: dict[str, Any] = {"trust_tags": True, "multiwords": False}
# The corpora of the evaluation framework use the older universal tags.
_OLD_UNIVERSAL = {".": "PUNCT", "PRT": "PART", "CONJ": "CCONJ"}


def mention_tokens(doc: Doc, mentions: Iterable[Mention]) -> list[tuple[int, ...]]:
    """For each mention, the tokens that overlap its characters."""
    table = doc.to_array([IDX, LENGTH]).reshape(-1, 2)
    starts, ends = table[:, 0].tolist(), table.sum(axis=1).tolist()
    return [
        tuple(
            token
            for start, end in mention.spans
            for token in range(bisect_right(ends, start), bisect_left(starts, end))
        )
        for mention in mentions
    ]


def labelled_doc(nlp: Language, document: Document, key_synsets: Mapping[str, str]) -> Doc:
    """The document as the pipeline tokenises it, with its labels."""
    doc = nlp.make_doc(document.text)
    mentions = [mention for mention in document.mentions if mention.keys or mention.reason]
    taken: set[int] = set()
    labels = []
    for mention, tokens in zip(mentions, mention_tokens(doc, mentions), strict=True):
        if not taken.isdisjoint(tokens):  # the tokenizer left two of the corpus's words joined
            continue
        taken.update(tokens)
        keys = [key for key in mention.keys if key in key_synsets]
        if keys and not mention.reason:
            labels.append(Reading.label(tokens, [key_synsets[key] for key in keys], keys[0]))
        else:
            labels.append(Reading(tokens, reason=mention.reason or no_sense.UNLABELLED))
    records.replace_all(doc, labels)
    return doc


def given_doc(vocab: Vocab, document: Document) -> Doc:
    """A token for each mention, with the corpus's own lemma and tag."""
    spans, text = [mention.spans[0] for mention in document.mentions], document.text
    tags = [_OLD_UNIVERSAL.get(mention.pos, mention.pos) for mention in document.mentions]
    return Doc(
        vocab,
        words=[text[start:end] for start, end in spans],
        spaces=[text[end : end + 1] == " " for _, end in spans],
        lemmas=[mention.lemma for mention in document.mentions],
        pos=[tag if tag in IDS else "X" for tag in tags],
    )


def instance_answers(document: Document, doc: Doc) -> Iterator[tuple[str, Reading]]:
    """The id and the answer of each instance that has one, however `doc` is tokenised."""
    senses, instances = (
        senses_by_token(doc),
        [mention for mention in document.mentions if mention.id],
    )
    for mention, tokens in zip(instances, mention_tokens(doc, instances), strict=True):
        if found := answer(senses, tokens):
            yield mention.id, found
