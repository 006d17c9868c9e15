"""Tokenise text that nobody has cleaned."""

import re
import unicodedata
from bisect import bisect_left
from functools import partial
from itertools import accumulate, pairwise

from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc

_RUN = 400  # characters
_LONG_RUN = re.compile(rf"(?<!\S)\S{{{_RUN},}}")
_SURROGATE = re.compile("[\ud800-\udfff]")


def tokenised(nlp: Language, text: str) -> Doc:
    """spaCy's time can grow faster than a run of characters without a space, so those are cut."""
    text = _SURROGATE.sub("\ufffd", text)  # half of an emoji, which spaCy cannot store
    runs = _LONG_RUN.finditer(text)
    cuts = [cut for run in runs for cut in range(run.start() + _RUN, run.end(), _RUN)]
    parts = [nlp.make_doc(text[a:b]) for a, b in pairwise([0, *cuts, len(text)])]
    return Doc.from_docs(parts, ensure_whitespace=False) if cuts else parts[0]


def split_as_if_composed(nlp: Language) -> Language:
    """Have `nlp` split decomposed (NFD) text where it splits the same text composed.

    spaCy's rules do not take a letter with a separate accent for a letter, so "café." stays whole.
    """
    vars(nlp).setdefault("make_doc", partial(_as_if_composed, nlp))
    return nlp


def _as_if_composed(nlp: Language, text: str) -> Doc:
    has_rules = isinstance(nlp.tokenizer, Tokenizer) and isinstance(text, str)
    composed = unicodedata.normalize("NFC", text) if has_rules else text
    doc = type(nlp).make_doc(nlp, composed)
    if composed == text:
        return doc
    # Both forms are equally long once they are decomposed.
    places = list(accumulate(map(_decomposed_length, text), initial=0))
    ends = accumulate(_decomposed_length(token.text_with_ws) for token in doc)
    bounds = pairwise(dict.fromkeys([0, *(bisect_left(places, end) for end in ends)]))
    tokens = [text[start:end] for start, end in bounds]
    spaces = [token.endswith(" ") and not token.isspace() for token in tokens]
    words = [token[:-1] if space else token for token, space in zip(tokens, spaces, strict=True)]
    written = Doc(nlp.vocab, words, spaces)
    for token, model in zip(written, doc, strict=True) if len(written) == len(doc) else ():
        token.norm_ = model.norm_  # which the tokenizer's special cases set
    return written


def _decomposed_length(text: str) -> int:
    return len(unicodedata.normalize("NFD", text))
