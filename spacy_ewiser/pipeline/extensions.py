"""The token extensions. Each is a view of the token's stored record."""

from spacy.tokens import Token

from ..inventory.synset import Synset
from ..reading import Reading
from . import records


def _chosen(token: Token) -> records.Record | None:
    record = records.read(token)
    return record if record and not record.reason else None


def synset_id(token: Token) -> str | None:
    record = _chosen(token)
    return record.synset_ids[0] if record else None


def set_synset_id(token: Token, value: str) -> None:
    """Label a token, for training or scoring."""
    records.write(token.doc, [Reading.label([token.i], [Synset(value).id])])


def synset(token: Token) -> Synset | None:
    record = _chosen(token)
    return record.synset() if record else None


def sense_key(token: Token) -> str | None:
    record = _chosen(token)
    return record.sense_key if record else None


def sense_prob(token: Token) -> float | None:
    record = _chosen(token)
    return record.probabilities[0] if record else None


def senses(token: Token) -> list[tuple[Synset, float]]:
    record = records.read(token)
    if record is None:
        return []
    return [(record.synset(rank), chance) for rank, chance in enumerate(record.probabilities)]


def supersense(token: Token) -> str | None:
    found = synset(token)
    return found.lexname() if found else None


def ili(token: Token) -> str | None:
    found = synset(token)
    return found.ili if found else None


def sense_tokens(token: Token) -> list[Token] | None:
    record = _chosen(token)
    if record is None:
        return None
    doc, wanted = token.doc, {token.idx + offset for offset in record.offsets}
    # A token has at least one character, so the offsets bound the distance in tokens.
    nearby = doc[max(0, token.i + record.offsets[0]) : token.i + record.offsets[-1] + 1]
    return [other for other in nearby if other.idx in wanted]


def no_sense_reason(token: Token) -> str | None:
    record = records.read(token)
    return record.reason if record else None


_GETTERS = (synset, sense_key, sense_prob, senses, supersense, ili, sense_tokens, no_sense_reason)
NAMES = (synset_id.__name__, *(getter.__name__ for getter in _GETTERS))


def register() -> None:
    Token.set_extension(records.EXTENSION, default=None, force=True)
    Token.set_extension("synset_id", getter=synset_id, setter=set_synset_id, force=True)
    for getter in _GETTERS:
        Token.set_extension(getter.__name__, getter=getter, force=True)
