"""Published sense vectors (LMMS, SensEmBERT, ARES and DeConf) as synset embeddings."""

import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import normalize

from ..inventory.index import Index
from ..util.errors import CorpusError, first_line
from ..util.files import read_text, text_stream
from .propagation import pooled, propagated
from .views import svd_basis


def import_vectors(
    paths: Sequence[Path], index: Index, width: int, key_map: Path | None = None
) -> np.ndarray:
    """As in the EWISER paper: unit length, the centroid of a synset's senses, truncated SVD.

    A sense takes its vector from the first file that has it, so SensEmBERT's nouns go before LMMS.
    `key_map` is DeConf's: on each line, a vector's name and a sense key.
    """
    names = _read_key_map(key_map) if key_map else {}
    found: dict[str, np.ndarray] = {}
    for path in paths:
        senses = {names.get(name, name): vector for name, vector in _read(path)}
        senses = {key: vector for key, vector in senses.items() if key in index.key_synsets}
        if not senses:
            raise CorpusError(f"{path} has no WordNet 3.0 sense key. DeConf's needs `key_map`.")
        found = senses | found
    if len(widths := {len(vector) for vector in found.values()}) > 1:
        raise CorpusError(f"The files' vectors differ in width: {sorted(widths)}.")
    vectors = normalize(torch.from_numpy(np.stack(list(found.values())))).numpy()
    synsets = np.array([index.synset_rows[index.key_synsets[key]] for key in found])
    table = torch.from_numpy(propagated(pooled(vectors, synsets, len(index)), index))
    return (table @ svd_basis(table, width) if table.shape[1] > width else table).numpy()


def _read(path: Path) -> Iterator[tuple[str, np.ndarray]]:
    if path.suffix != ".npz":
        return _read_rows(path)
    try:
        with np.load(path, allow_pickle=False) as arrays:
            return zip(arrays["labels"].tolist(), arrays["vectors"].astype(np.float32), strict=True)
    except (KeyError, ValueError, zipfile.BadZipFile) as error:
        raise CorpusError(
            f"{path} must hold the plain arrays `labels` and `vectors` ({first_line(error)})."
        ) from error


def _read_rows(path: Path) -> Iterator[tuple[str, np.ndarray]]:
    width = None
    with path.open("rb") as data, text_stream(data, str(path)) as lines:
        for number, fields in enumerate(map(str.split, lines), start=1):
            is_header = number == 1 and len(fields) == 2 and all(map(str.isdigit, fields))
            if is_header or not fields:
                continue
            try:
                vector = np.array(fields[1:], dtype=np.float32)
            except ValueError as error:
                raise CorpusError(f"{path}, line {number}: {first_line(error)}.") from None
            width = width or len(vector)
            if not width or len(vector) != width or not np.isfinite(vector).all():
                raise CorpusError(
                    f"{path}, line {number}: expected a name and {width or 'its'} finite numbers. "
                    "If the file is cut off, fetch it again."
                )
            yield fields[0], vector


def _read_key_map(path: Path) -> dict[str, str]:
    names = {}
    for number, fields in enumerate(map(str.split, read_text(path).split("\n")), start=1):
        if len(fields) == 2:
            name, key = sorted(fields, key=lambda field: "%" in field)
            names[name] = key
        elif fields:
            raise CorpusError(f"{path}, line {number}: expected a vector's name and a sense key.")
    return names
