"""Make a doc ready for the model: its passages, with all that is known of them already."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc

from ..text.words import pack
from ..util.errors import SettingError
from ..wsd.hints import Hint
from ..wsd.reading import Reading
from . import upstream
from .docs import on_tokens, on_words, select
from .model import Passage, Runtime

_PASSAGE_WORDS = 2000  # a long doc is read a passage at a time, which bounds the memory


class Prepared(NamedTuple):
    passages: list[Passage]
    left_out: list[Reading]  # of the tokens that are in no passage
    labels: Sequence[Reading]

    def readings(self, by_passage: Sequence[list[Reading]]) -> list[Reading]:
        """Of the doc's tokens, each once. A label stands."""
        pairs = zip(by_passage, self.passages, strict=True)
        found = self.left_out + [r for own, p in pairs for r in on_tokens(own, p.positions)]
        known = {token for label in self.labels for token in label.tokens}
        return [*(r for r in found if known.isdisjoint(r.tokens)), *self.labels] if known else found


def prepare(
    doc: Doc,
    runtime: Runtime,
    by_token: Any,
    is_given: bool,
    labels: Sequence[Reading],
    hint: Hint | None = None,
) -> Prepared:
    """`by_token` are a `tok2vec`'s vectors. `is_given` makes any tags and lemmas binding."""
    words, positions, left_out = select(doc)
    vectors = by_token if by_token is None else by_token[positions]
    if runtime.encoder:
        vectors = upstream.take_vectors(doc, runtime.bundle.own_encoder, positions)
    passages = []
    for start, end in pack(words.sentence_ends, _PASSAGE_WORDS):
        own, tokens = vectors if vectors is None else vectors[start:end], positions[start:end]
        known = on_words(labels, tokens) if labels else ()
        passages.append(Passage(words.cut(start, end), tokens, is_given, own, known, hint))
    return Prepared(passages, [Reading((t,), reason=why) for t, why in left_out.items()], labels)


def tags_are_guesses(nlp: Language, component: str, doc: Doc) -> bool:
    """Whether the doc's tags and lemmas come from a pipe, and are not the user's own."""
    fields = list(filter(doc.has_annotation, ("TAG", "POS", "LEMMA")))
    if not fields or (doc.tensor.size and "TAG" in fields):  # a tagger, maybe another pipeline's
        return True
    names = nlp.pipe_names
    earlier = names[: names.index(component)] if component in names else names
    assigned = {field for name in earlier for field in nlp.get_pipe_meta(name).assigns}
    return any(f"token.{field.lower()}" in assigned for field in fields)


def hints_of(nlp: Language, runtime: Runtime, texts: Sequence[str]) -> list[Hint | None]:
    """None for a text without a word."""
    hints = runtime.last_hints
    new = {text: select(nlp.make_doc(text)).words for text in set(texts) - {"", *hints}}
    if any(len(words) > _PASSAGE_WORDS for words in new.values()):
        raise SettingError(f"A context may have {_PASSAGE_WORDS:,} words at most.")
    if new := {text: words for text, words in new.items() if len(words)}:
        hints = hints | dict(zip(new, runtime.hints(list(new.values())), strict=True))
    runtime.last_hints = {text: hints[text] for text in texts if text in hints}
    return list(map(hints.get, texts))
