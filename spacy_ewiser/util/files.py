"""Reading text, and writing files that are either complete or absent."""

import codecs
import gzip
import io
import os
import re
import uuid
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from .errors import CorpusError

BOM = "\ufeff"
GZIP_START = b"\x1f\x8b"
NOT_UTF8 = "not UTF-8. Save it as UTF-8."
_WORKBOOK_STARTS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_WIDE_STARTS = codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE
_SAMPLE_BYTES = 4096
_UNDECODED = re.compile("[\udc80-\udcff]")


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


def text_stream(data: io.BufferedReader | gzip.GzipFile, source: str) -> io.TextIOWrapper:
    """UTF-8 with `\\n` line ends, in which `undecoded_line` finds any other bytes.

    A file that its first bytes show to be of another kind is refused whole.
    """
    start = data.peek(1)[:_SAMPLE_BYTES]
    if start.startswith(_WORKBOOK_STARTS):
        raise CorpusError(
            f"{source} is a workbook, a Word document or a zip, not text. Save it as UTF-8 text."
        )
    if start.startswith(_WIDE_STARTS) or start.count(0) > max(1, len(start) // 50):
        raise CorpusError(f"{source} is UTF-16 or binary, not UTF-8. Save it as UTF-8.")
    return io.TextIOWrapper(data, encoding="utf-8-sig", errors="surrogateescape")


def undecoded_line(text: str) -> int | None:
    """The first line that was not UTF-8, counted from 0."""
    found = _UNDECODED.search(text)
    return text.count("\n", 0, found.start()) if found else None


def decode(data: bytes, source: str) -> str:
    text = text_stream(io.BufferedReader(io.BytesIO(data)), source).read()
    if (line := undecoded_line(text)) is not None:
        raise CorpusError(f"{source}, line {line + 1}: {NOT_UTF8}")
    return text.replace(f"\n{BOM}", "\n").lstrip(BOM)  # joined files each bring their mark


def read_bytes(path: Path) -> bytes:
    """With any gzip undone."""
    data = path.read_bytes()
    try:
        return gzip.decompress(data) if data.startswith(GZIP_START) else data
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise CorpusError(f"{path} is a gzip file that is cut off or damaged.") from error


def read_text(path: Path) -> str:
    return decode(read_bytes(path), str(path))


def suffix(name: str | Path) -> str:
    """In lower case, and the one before `.gz`."""
    return Path(str(name).lower().removesuffix(".gz")).suffix
