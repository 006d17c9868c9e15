"""Reading text, and writing files that are either complete or absent."""

import codecs
import gzip
import os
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


def check_is_text(start: bytes, source: str) -> None:
    """Refuse a file that its first bytes show to be something else than UTF-8 text."""
    if start.startswith(_WORKBOOK_STARTS):
        raise CorpusError(
            f"{source} is a workbook, a Word document or a zip, not text. Save it as UTF-8 text."
        )
    sample = start[:_SAMPLE_BYTES]
    if sample.startswith(_WIDE_STARTS) or sample.count(0) > max(1, len(sample) // 50):
        raise CorpusError(f"{source} is UTF-16 or binary, not UTF-8. Save it as UTF-8.")


def decode(data: bytes, source: str) -> str:
    """UTF-8 text with `\\n` line ends."""
    check_is_text(data, source)
    try:
        text = data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise CorpusError(f"{source}, line {line}: {NOT_UTF8}") from None
    # Where files were joined, each brings its byte-order mark.
    return text.replace("\r\n", "\n").replace("\r", "\n").replace(f"\n{BOM}", "\n").lstrip(BOM)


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
