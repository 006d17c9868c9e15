"""Records from JSON Lines."""

import json
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

from ..input_record import MAX_NESTING, MAX_RECORD, TOO_LONG, InputRecord
from ..writers.plain import dumps
from .lines import numbered_lines, refused_unless_utf8


class Fields(NamedTuple):
    """Of a JSONL record."""

    text: str = "text"
    output: str = "tokens"


def read_jsonl(stream: IO[str], source: str, fields: Fields) -> Iterator[InputRecord]:
    for number, line in numbered_lines(stream):
        if len(line) > MAX_RECORD:
            yield InputRecord(source, number, "", fault=TOO_LONG)
        elif written := line.strip():
            try:
                record = InputRecord(source, number, line, *_parsed(written, fields))
            except ValueError as fault:
                record = InputRecord(source, number, line, fault=str(fault))
            yield refused_unless_utf8(record)


def _parsed(line: str, fields: Fields) -> tuple[str, str]:
    """The text, and the object. That stays as it is written, so no number is rounded."""
    too_deep = ValueError(f"past the limit of {MAX_NESTING} levels of nesting.")
    try:
        value = json.loads(line, parse_int=_integer)
    except json.JSONDecodeError as error:
        raise ValueError(
            f"not JSON ({error.msg}: column {error.colno}). Each line must be one whole object."
        ) from None
    except RecursionError:
        raise too_deep from None
    if line.count("[") + line.count("{") > MAX_NESTING and _depth(value) > MAX_NESTING:
        raise too_deep
    if not isinstance(value, dict) or not isinstance(value.get(fields.text), str):
        raise ValueError(f"expected an object with a string in {fields.text!r}; see --text-field.")
    if fields.output in value:
        if not _is_ours(value.pop(fields.output)):
            raise ValueError(f"it has a field {fields.output!r}. Give --output-field another name.")
        cut = line.rfind(f", {dumps(fields.output)}: [")
        line = line[:cut] + "}" if _is_json_of(line[:cut] + "}", value) else dumps(value)
    return value[fields.text], line.replace("\t", " ")


def _integer(digits: str) -> int | float:
    """Python refuses an integer of thousands of digits."""
    return int(digits) if len(digits) < 1000 else float(digits)


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [item for item in level if isinstance(item, dict | list)]:
        level = [
            inner for item in level for inner in (item.values() if isinstance(item, dict) else item)
        ]
        depth += 1
    return depth


def _is_ours(tokens: Any) -> bool:
    """Whether an earlier run wrote them, so that they may be replaced."""
    return isinstance(tokens, list) and all(
        isinstance(t, dict) and "no_sense_reason" in t for t in tokens
    )


def _is_json_of(text: str, value: Any) -> bool:
    try:
        return json.loads(text, parse_int=_integer) == value
    except ValueError:
        return False
