"""The token extensions. Each is a view of the token's stored record."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from typing import Any, cast

from spacy.tokens import Doc, Token

from ..inventory import reference
from ..inventory.synset import Synset
from ..wsd.reading import Reading
from . import records


def _chosen(token: Token) -> records.Record | None:
    record = records.read(token)
    return record if record and not record.reason else None


def synset_id(token: Token) -> str | None:
    record = _chosen(token)
    return record.synset_ids[0] if record else None


def set_synset_id(token: Token, value: str | None) -> None:
    """Label a token, or with None clear it."""
    labels = [] if value is None else [Reading.label([token.i], [Synset(value).id])]
    records.replace_one(token, labels)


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
    return records.partners(token, record) if record else None


def synset_ancestors(token: Token) -> list[str]:
    found = synset(token)
    return list(_ancestors(found, found.id)) if found else []


@lru_cache(maxsize=50_000)
def _ancestors(own: Synset, _id: str) -> tuple[str, ...]:
    """Two models' added senses may have one name, but not one id."""
    above = own.hypernyms() + own.instance_hypernyms()
    return tuple(dict.fromkeys((own.name(), *(n for s in above for n in _ancestors(s, s.id)))))


def group_ids(record: records.Record) -> Sequence[str]:
    """The chosen sense comes first."""
    chosen, *others = record.synset_ids
    if record.sense_key:
        members: Iterable[str] = reference.group(record.sense_key)
    else:
        group = reference.partition(frozenset(record.synset_ids))[chosen]
        members = filter(group.__contains__, others)
    return [chosen, *(member for member in members if member != chosen)]


def group_chance(record: records.Record, members: Sequence[str]) -> float:
    pairs = zip(record.synset_ids, record.probabilities, strict=True)
    return min(1.0, sum(chance for synset_id, chance in pairs if synset_id in members))


def sense_group(token: Token) -> list[Synset]:
    record = _chosen(token)
    return [record.synset(), *map(Synset, group_ids(record)[1:])] if record else []


def sense_group_prob(token: Token) -> float | None:
    record = _chosen(token)
    return group_chance(record, group_ids(record)) if record else None


def no_sense_reason(token: Token) -> str | None:
    record = records.read(token)
    return record.reason if record else None


_GETTERS: tuple[Callable[[Token], Any], ...] = (
    synset,
    sense_key,
    sense_prob,
    senses,
    supersense,
    ili,
    sense_tokens,
    no_sense_reason,
)
_GETTERS += (synset_ancestors, sense_group, sense_group_prob)
NAMES = (synset_id.__name__, *(getter.__name__ for getter in _GETTERS))


def _for_json(getter: Callable[[Token], Any], doc: Doc) -> list[Any]:
    """`Doc.to_json` calls a doc's getters, and then takes only those token values that are stored.

    So this one stores them, afresh each time, where it looks.
    """
    data, name, values = cast(dict, doc.user_data), getter.__name__, list(map(getter, doc))
    for key in [key for key in data if type(key) is tuple and key[:2] == ("._.", name)]:
        del data[key]
    pairs = zip(doc, values, strict=True)
    data.update({("._.", name, token.idx, None): v for token, v in pairs if v is not None})
    return values


def register() -> None:
    Token.set_extension(records.EXTENSION, getter=records.read, force=True)
    Token.set_extension("synset_id", getter=synset_id, setter=set_synset_id, force=True)
    for getter in _GETTERS:
        Token.set_extension(getter.__name__, getter=getter, force=True)
    for plain in (
        synset_id,
        sense_key,
        sense_prob,
        supersense,
        ili,
        no_sense_reason,
        sense_group_prob,
        synset_ancestors,
    ):
        Doc.set_extension(plain.__name__, getter=partial(_for_json, plain), force=True)
