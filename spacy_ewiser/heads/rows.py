"""The heads' inputs, as tables with a row for each decision."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import Tensor

from ..util.ragged import Ragged

# The tagger's classes are the four parts of speech, and then these.
FUNCTION_TAG, NAME_TAG = 4, 5
TAG_COUNT = 6
MATCH_FACTS = 12
FIRST_WORD, LAST_WORD, HEAD_WORD, ALL_WORDS = range(4)  # a match's vectors; the last is their mean
# In training, a table of candidates has two more columns: whether the sense is right, and how much
# of its count comes from the row's own text.
RIGHT, OWN_COUNT = 2, 3


@dataclass(frozen=True)
class Rows:
    TABLES: ClassVar[tuple[str, ...]] = ("vectors",)  # the fields that hold the encoder's vectors

    vectors: np.ndarray

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        columns = ([getattr(part, field.name) for part in parts] for field in fields(cls))
        return cls(*map(_joined, columns))

    def with_tables(self, change: Callable[[np.ndarray], np.ndarray]) -> Self:
        return replace(self, **{name: change(getattr(self, name)) for name in self.TABLES})

    def over(self, table: Tensor) -> Self:
        """For rows that were made from an identity matrix: the same rows, made from `table`.

        That carries gradients to `table`, since every vector of a row is linear in the words'.
        """
        return replace(self, vectors=table.new_tensor(self.vectors) @ table)  # type: ignore[arg-type]


def _joined(column: list[Any]) -> Any:
    if isinstance(column[0], Ragged):
        return Ragged.concatenate(column)
    return torch.cat(column) if isinstance(column[0], Tensor) else np.concatenate(column)


@dataclass(frozen=True)
class TagRows(Rows):
    tags: np.ndarray


@dataclass(frozen=True)
class SenseRows(Rows):
    TABLES = ("vectors", "contexts")

    contexts: np.ndarray  # the nearby words' weighted mean, and then their total weight
    candidates: Ragged
    prior: np.ndarray  # 0 where the text was not sampled from real use, as a definition is not
    tokens: np.ndarray  # the row's share of its text's length, for batches that go by tokens

    def over(self, table: Tensor) -> Self:
        shares = table.new_tensor(self.contexts)
        contexts = torch.cat([shares[:, :-1] @ table, shares[:, -1:]], dim=1)
        return replace(super().over(table), contexts=contexts)  # type: ignore[arg-type]


@dataclass(frozen=True)
class MatchRows(Rows):
    """`vectors` has four a match."""

    candidates: Ragged  # the multiword's (sense, lemma kind)
    literal: Ragged  # those of the head word alone
    facts: np.ndarray
    entries: np.ndarray
    truth: np.ndarray
