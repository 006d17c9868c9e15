"""Check plain data, such as a manifest or a config, against a type."""

from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError


class Section(BaseModel):
    """A key that it does not have is an error, in the dataclasses inside it too."""

    model_config = ConfigDict(extra="forbid", frozen=True)


def validated[Wanted: Section](kind: type[Wanted], data: Any) -> Wanted:
    """Raises a ValueError of one line, which names each key at fault."""
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        faults = (
            f"`{'.'.join(map(str, fault['loc']))}`: {_UNKNOWN.get(fault['type'], fault['msg'])}"
            for fault in error.errors()
        )
        raise ValueError("; ".join(faults)) from None


_UNKNOWN = dict.fromkeys(("extra_forbidden", "unexpected_keyword_argument"), "no such key")
