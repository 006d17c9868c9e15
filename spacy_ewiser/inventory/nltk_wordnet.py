"""NLTK's WordNet reader: opened on first need, and shared safely between threads and forks."""

import io
import os
import shutil
import threading
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..util.errors import WordNetError, first_line
from ..util.files import replacing

_REMEDY = (
    "Run `python -m nltk.downloader wordnet`. Offline, copy NLTK's wordnet.zip to "
    "~/nltk_data/corpora/, or put it in a folder and run `ewiser download --from FOLDER`."
)
# Debian's build also calls itself 3.0, but has other offsets for verbs and adjectives.
_LANDMARKS = {("v", 2772310): "deflagrate", ("a", 3155306): "unsaponified"}
OMW_EDITIONS = ("omw-2.0", "omw-1.4")

lock = threading.RLock()  # the reader seeks in shared files, so hold this while using it
_reader: Any = None


def shared_reader() -> Any:
    global _reader
    with lock:
        if _reader is None:
            _reader = _open(_find() or _download())
        return _reader


def open_folder(nltk_data: Path) -> Any:
    """A reader of its own on the WordNet under `nltk_data/corpora`."""
    import nltk

    folder = str(nltk_data.resolve())
    nltk.data.path.append(folder)  # NLTK refuses to read outside its data path
    root = _find([folder])
    if root is None:
        raise WordNetError(f"{nltk_data} has no corpora/wordnet.zip.")
    return _open(root)


def package_path(package: str) -> Path | None:
    """One of NLTK's corpora, as a folder or as a zip."""
    import nltk

    names = (package, f"{package}.zip")
    paths = (Path(folder, "corpora", name) for folder in nltk.data.path for name in names)
    return next((path for path in paths if path.exists()), None)


def omw_package() -> str:
    """The newest edition of the Open Multilingual Wordnet that NLTK has, or else the newest."""
    return next(filter(package_path, OMW_EDITIONS), OMW_EDITIONS[0])


def fetch_omw() -> None:
    """For when the reader is asked for another language's words, and lacks them."""
    reason = "" if package_path(omw_package()) else try_download(omw_package())
    if package_path(package := omw_package()):
        shared_reader()._omw_reader = _omw_reader(package)
        return
    raise WordNetError(
        f"NLTK's {package} is missing and the download failed ({reason}). "
        f"Put {package}.zip in a folder and run `ewiser download --from FOLDER`."
    )


def try_download(package: str) -> str:
    """Returns NLTK's reason if it fails. Behind a proxy, that says how to allow the proxy."""
    import nltk

    try:
        nltk.download(package, quiet=True, raise_on_error=True, print_error_to=io.StringIO())
    except (OSError, ValueError) as error:
        return " ".join(str(error).split())
    return ""


def install(archive: Path) -> None:
    """Put a copy of a corpus's zip where NLTK's downloader would, unless NLTK has that corpus."""
    from nltk.downloader import Downloader

    if package_path(archive.stem) is None:
        if not zipfile.is_zipfile(archive):
            raise WordNetError(f"{archive} is cut off or damaged. Copy it again.")
        folder = Path(Downloader().default_download_dir())
        with replacing_data(folder, archive.name) as scratch:
            shutil.copyfile(archive, scratch)


@contextmanager
def replacing_data(nltk_data: Path, name: str) -> Iterator[Path]:
    """As `replacing`, for a corpus. NLTK refuses a file or a folder that a group may write."""
    for folder in (nltk_data, nltk_data / "corpora"):
        folder.mkdir(0o755, parents=True, exist_ok=True)
    with replacing(folder / name) as scratch:
        yield scratch
        scratch.chmod(0o644)


def wrong_build(detail: str) -> WordNetError:
    return WordNetError(f"NLTK's WordNet data is not Princeton's 3.0 ({detail}). {_REMEDY}")


def _find(paths: list[str] | None = None) -> Any:
    import nltk

    for resource in ("corpora/wordnet/", "corpora/wordnet.zip/wordnet/"):
        try:
            return nltk.data.find(resource, paths)
        except LookupError:
            continue
        except (OSError, ValueError, zipfile.BadZipFile) as error:
            raise _unreadable(error) from error
    return None


def _download() -> Any:
    reason = try_download("wordnet")
    root = _find()
    if root is None:
        raise WordNetError(
            f"NLTK's WordNet data is missing and the download failed ({reason}). {_REMEDY}"
        )
    return root


def _unreadable(error: Exception) -> WordNetError:
    return WordNetError(f"NLTK cannot read its WordNet data ({first_line(error)}). {_REMEDY}")


def _omw_reader(package: str) -> Any:
    from nltk.corpus.reader import CorpusReader
    from nltk.corpus.util import LazyCorpusLoader

    return LazyCorpusLoader(package, CorpusReader, r".*/wn-data-.*\.tab", encoding="utf8")


def _open(root: Any) -> Any:
    from nltk.corpus.reader import wordnet

    class Reader(wordnet.WordNetCorpusReader):
        def map_wn(self, version: str = "wordnet") -> None:
            """Skip the map from 3.0 to 3.0, which takes half of the time to open."""

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            reader = Reader(root, _omw_reader(omw_package()))
            if reader.get_version() != "3.0":
                raise wrong_build(f"{root} is version {reader.get_version()}")
            for (pos, offset), lemma in _LANDMARKS.items():
                synset = reader.synset_from_pos_and_offset(pos, offset)
                if synset is None or lemma not in synset.lemma_names():
                    raise wrong_build(f"{root} has other offsets")
    except (OSError, ValueError, zipfile.BadZipFile, wordnet.WordNetError) as error:
        raise _unreadable(error) from error
    return reader


def _after_fork() -> None:
    global lock
    lock = threading.RLock()
    if _reader is not None:  # a child shares its parent's file positions
        _reader._data_file_map = {}
        _reader._key_count_file = _reader._key_synset_file = None


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
