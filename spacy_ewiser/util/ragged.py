"""Array helpers for rows of unequal length."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array


def in_batches[Item](
    items: Iterable[Item], size: Callable[[Item], int], full: int
) -> Iterator[list[Item]]:
    """A batch ends with the item that brings its size up to `full`."""
    batch: list[Item] = []
    total = 0
    for item in items:
        batch.append(item)
        total += size(item)
        if total >= full:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def starts_of(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    """Where each row starts, and then the total."""
    starts = np.zeros(len(lengths) + 1, dtype=np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def ranges(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Every `range(start, end)`, one after another."""
    lengths = ends - starts
    offsets = starts_of(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])


def mean_rows(table: np.ndarray, rows: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The mean of `table[rows]` over each run of `lengths` rows; zeros for an empty run."""
    weights = np.repeat(1 / np.maximum(lengths, 1), lengths).astype(np.float32)
    return weighted_rows(table, rows, lengths, weights)


def weighted_rows(
    table: np.ndarray, rows: np.ndarray, lengths: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """The sum of `weights * table[rows]` over each run of `lengths` rows."""
    pooling = csr_array((weights, rows, starts_of(lengths)), shape=(len(lengths), len(table)))
    return pooling @ table.astype(np.float32, copy=False)


@dataclass(frozen=True)
class Ragged:
    """Row `i` is `data[starts[i]:starts[i + 1]]`."""

    data: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, rows: Sequence[np.ndarray], columns: int) -> Ragged:
        data = np.concatenate(rows) if rows else np.zeros((0, columns), dtype=np.int32)
        return cls(data, starts_of(list(map(len, rows))))

    @classmethod
    def concatenate(cls, parts: Sequence[Ragged]) -> Ragged:
        lengths = np.concatenate([part.lengths for part in parts])
        return cls(np.concatenate([part.data for part in parts]), starts_of(lengths))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, rows: np.ndarray) -> Ragged:
        starts, ends = self.starts[rows], self.starts[rows + 1]
        return Ragged(self.data[ranges(starts, ends)], starts_of(ends - starts))

    # These take one value for each item of `data`, and give one for each row. None may be empty.

    def max(self, values: np.ndarray) -> np.ndarray:
        return np.maximum.reduceat(values, self.starts[:-1])

    def argmax(self, values: np.ndarray) -> np.ndarray:
        """The place in `data` of each row's first largest value."""
        largest = np.flatnonzero(values == self.max(values)[self.owners])
        return largest[np.searchsorted(largest, self.starts[:-1])]

    def logsumexp(self, values: np.ndarray) -> np.ndarray:
        largest = self.max(values).astype(float)
        return largest + np.log(np.bincount(self.owners, np.exp(values - largest[self.owners])))

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts)

    @cached_property
    def owners(self) -> np.ndarray:
        """The row that each item of `data` is in."""
        return np.repeat(np.arange(len(self)), self.lengths)
