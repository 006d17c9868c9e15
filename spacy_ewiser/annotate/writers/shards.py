"""DocBin output. Each batch's DocBin is stored after its length, and they are merged at the end."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from spacy.tokens import DocBin

from ...util.errors import SettingError
from ...util.files import write_bytes

SHARD_TOKENS = 100_000
_LENGTH_BYTES = 8
_SHARD = re.compile(r"\d{6}\.spacy")


def framed(docs: DocBin) -> bytes:
    data = docs.to_bytes() if len(docs) else b""
    return len(data).to_bytes(_LENGTH_BYTES) + data if data else b""


def merged(frames: IO[bytes], size: float) -> Iterator[bytes]:
    """At least one DocBin. Each but the last has `size` tokens or more."""
    shard, tokens = DocBin(store_user_data=True), 0
    while length := int.from_bytes(frames.read(_LENGTH_BYTES)):
        if tokens >= size:
            yield shard.to_bytes()
            shard, tokens = DocBin(store_user_data=True), 0
        batch = DocBin(store_user_data=True).from_bytes(frames.read(length))
        shard.merge(batch)
        tokens += sum(map(len, batch.tokens))
    yield shard.to_bytes()


def write_shards(frames: Path, folder: Path) -> list[Path]:
    paths = []
    with frames.open("rb") as file:
        for number, shard in enumerate(merged(file, SHARD_TOKENS)):
            paths.append(folder / f"{number:06}.spacy")
            write_bytes(paths[-1], shard)
    return paths


def check_replaceable(folder: Path) -> None:
    if other := next((path for path in folder.iterdir() if not _SHARD.fullmatch(path.name)), None):
        raise SettingError(
            f"{folder} holds {other.name}, which is no shard. Give -o another folder."
        )
