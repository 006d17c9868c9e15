"""Between spaCy docs and the core's words, readings and corpus documents."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from spacy.attrs import IDX, LENGTH, LIKE_EMAIL, LIKE_URL, ORTH, SENT_START, SPACY
from spacy.language import Language
from spacy.parts_of_speech import IDS
from spacy.tokens import Doc, Token
from spacy.training import Example
from spacy.vocab import Vocab

from ..corpora.document import Document, Mention
from ..text import no_sense
from ..text.words import Words, select_words
from ..wsd.reading import Reading
from . import records

_PENN = {"NNP": "PROPN", "NN": "NOUN", "VB": "AUX", "JJ": "ADJ", "RB": "ADV", "CD": "NUM"}
# The corpora of the evaluation framework use the older universal tags.
_OLD_UNIVERSAL = {".": "PUNCT", "PRT": "PART", "CONJ": "CCONJ"}


class Selection(NamedTuple):
    words: Words
    positions: list[int]  # each word's token
    left_out: dict[int, str]


def on_tokens(readings: Iterable[Reading], positions: Sequence[int]) -> list[Reading]:
    """Readings of words, renumbered by the words' tokens."""
    token = positions.__getitem__
    return [Reading(tuple(map(token, reading[0])), *reading[1:]) for reading in readings]


def on_words(readings: Iterable[Reading], positions: Sequence[int]) -> list[Reading]:
    """Readings of tokens, renumbered by word. Tokens that are not in `positions` drop out."""
    word_at = {token: word for word, token in enumerate(positions)}
    moved = (
        reading._replace(tokens=tuple(word_at[t] for t in reading.tokens if t in word_at))
        for reading in readings
    )
    return [reading for reading in moved if reading.tokens]


def reference_labels(example: Example) -> list[Reading]:
    """The reference's labels, on the tokens of the predicted doc."""
    aligned = example.alignment.y2x
    return [
        label._replace(tokens=tuple(sorted({int(x) for y in label.tokens for x in aligned[y]})))
        for label in records.read_all(example.reference)
    ]


def select(doc: Doc) -> Selection:
    table = doc.to_array([ORTH, SPACY, SENT_START, LIKE_URL, LIKE_EMAIL]).reshape(-1, 5)
    strings = doc.vocab.strings
    texts = [strings[orth] for orth in table[:, 0].tolist()]
    addresses = set((table[:, 3] + table[:, 4]).nonzero()[0].tolist())
    spaces, starts = table[:, 1].astype(bool).tolist(), (table[:, 2] == 1).nonzero()[0].tolist()
    words, positions, left_out = select_words(texts, spaces, addresses, set(starts))
    if doc.has_annotation("POS") or doc.has_annotation("TAG"):
        words.tags = [_universal_tag(doc[i]) for i in positions]
    if doc.has_annotation("LEMMA"):
        words.lemmas = [doc[i].lemma_ for i in positions]
    return Selection(words, positions, left_out)


def _universal_tag(token: Token) -> str:
    """Penn's verb tags do not tell auxiliaries apart, so they read as AUX: a verb, or no sense."""
    tag = token.tag_
    return token.pos_ or _PENN.get(tag[:3]) or _PENN.get(tag[:2]) or ("X" if tag else "")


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
