"""Reading text, and writing files that are either complete or absent."""

import os
import uuid
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from .errors import CorpusError


def cache_root() -> Path:
    return Path(os.environ.get("EWISER_CACHE") or user_cache_path("spacy-ewiser"))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path, which takes the place of `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(data)


def write_together(folder: Path, files: Mapping[str, bytes]) -> None:
    """No file is replaced until all are written, so a full disk leaves the old ones whole."""
    with ExitStack() as pending:
        for name, data in files.items():
            with pending.enter_context(replacing(folder / name)).open("wb") as out:
                out.write(data)
                out.flush()
                os.fsync(out.fileno())


def decode(data: bytes, source: str) -> str:
    """UTF-8 text with `\\n` line ends."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise CorpusError(f"{source}, line {line}: not UTF-8. Save it as UTF-8.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    return decode(path.read_bytes(), str(path))
