"""Parts of speech, sense keys and synset ids."""

import re

POS = "nvar"
NOUN, VERB, ADJ, ADV = range(len(POS))
UNIVERSAL_POS = ("NOUN", "VERB", "ADJ", "ADV")

_KEY_TYPES = {"1": NOUN, "2": VERB, "3": ADJ, "4": ADV, "5": ADJ}
_POSITION = re.compile(r"\((?:a|p|ip)\)(?=[%:])")


def plain_key(sense_key: str) -> str:
    """Without the `(a)`, `(p)` or `(ip)` that WordNet's data files put after some adjectives."""
    return _POSITION.sub("", sense_key)


def key_lemma(sense_key: str) -> str:
    return sense_key.rpartition("%")[0]


def key_pos(sense_key: str) -> int:
    return _KEY_TYPES[sense_key.rpartition("%")[2][0]]


def synset_id(offset: int, pos: str) -> str:
    """`09213565-n`. Satellites are `a`, since their `s` differs between NLTK releases."""
    return f"{offset:08d}-{'a' if pos == 's' else pos}"


def offset_key(synset_id: str) -> str:
    """`wn:09213565n`, which stands for a sense key in other languages than English."""
    return f"wn:{synset_id.replace('-', '')}"
