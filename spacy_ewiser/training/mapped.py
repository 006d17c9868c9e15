"""Tables of vectors in nameless files, of which only the rows in use come into memory."""

import tempfile
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from ..heads.rows import Rows


def mapped_rows[Kind: Rows](parts: Iterable[Kind], folder: Path) -> Kind:
    """`parts`, joined. Only one of them is in memory at a time."""
    folder.mkdir(parents=True, exist_ok=True)
    parts = iter(parts)
    first, rest = next(parts), []
    with ExitStack() as stack:
        files = {
            name: stack.enter_context(tempfile.TemporaryFile(dir=folder)) for name in first.TABLES
        }
        for part in chain([first], parts):
            for name, file in files.items():
                file.write(np.ascontiguousarray(getattr(part, name)).tobytes())
            rest.append(part.with_tables(lambda table: np.zeros(len(table), dtype=bool)))
        whole, tables = type(first).concatenate(rest), {}
        for name, file in files.items():
            file.flush()
            like = getattr(first, name)
            shape = len(whole), *like.shape[1:]
            tables[name] = (
                np.asarray(np.memmap(file, like.dtype, "r", shape=shape)) if len(whole) else like
            )
    return replace(whole, **tables)
