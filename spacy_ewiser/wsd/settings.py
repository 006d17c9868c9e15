"""The choices that a user has, checked as soon as they are made."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..inventory.ids import UNIVERSAL_POS
from ..util.errors import SettingError

PRECISIONS = ("int8", "float32")
MAX_PRIOR = 10
MAX_TOP_K = 1000


@dataclass(frozen=True)
class Settings:
    threshold: float = 0.0
    prior: float = 1.0
    pos: Sequence[str] = UNIVERSAL_POS
    multiwords: bool = True
    trust_tags: bool | None = None
    precision: str = "int8"
    threads: int | None = None
    lexicon: str | Sequence[str] | None = None
    top_k: int | None = None
    context: str | None = None
    overwrite: bool = False

    def __post_init__(self) -> None:
        pos, threads, top_k = self.pos, self.threads, self.top_k
        pos_is_valid = isinstance(pos, list | tuple) and all(tag in UNIVERSAL_POS for tag in pos)
        checks = {
            "threshold": (_is_between(self.threshold, 0, 1), "a number from 0 to 1"),
            "prior": (_is_between(self.prior, 0, MAX_PRIOR), f"a number from 0 to {MAX_PRIOR}"),
            "pos": (pos_is_valid and len(pos) > 0, f"a list of some of {list(UNIVERSAL_POS)}"),
            "multiwords": (isinstance(self.multiwords, bool), "true or false"),
            "context": (isinstance(self.context, str | None), "a text or null"),
            "overwrite": (isinstance(self.overwrite, bool), "true or false"),
            "trust_tags": (isinstance(self.trust_tags, bool | None), "true, false or null"),
            "precision": (self.precision in PRECISIONS, " or ".join(PRECISIONS)),
            "threads": (threads is None or (type(threads) is int and threads > 0), "1 or more"),
            "lexicon": (
                isinstance(self.lexicon, str | list | tuple | None)
                and all(name and isinstance(name, str) for name in self.lexicon_files),
                "a tab file's path, a list of them, or null",
            ),
            "top_k": (
                top_k is None or (type(top_k) is int and 1 <= top_k <= MAX_TOP_K),
                f"a whole number from 1 to {MAX_TOP_K}, or null",
            ),
        }
        for name, (is_valid, wanted) in checks.items():
            if not is_valid:
                raise SettingError(f"`{name}` must be {wanted}, not {getattr(self, name)!r}.")
        if self.lexicon_files and top_k:
            raise SettingError("`top_k` ranks all synsets, with no lexicon. Give one or the other.")

    @property
    def lexicon_files(self) -> Sequence[str]:
        return [self.lexicon] if isinstance(self.lexicon, str) else self.lexicon or ()


def _is_between(value: Any, low: float, high: float) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and low <= value <= high
