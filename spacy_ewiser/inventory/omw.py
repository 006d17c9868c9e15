"""A language's lemmas: from the user's tab files, or from the Open Multilingual Wordnet."""

import re
import warnings
import zipfile
from collections.abc import Container, Iterator, Sequence
from pathlib import Path

from ..errors import SettingError, WordNetError
from ..files import cache_root, decode, read_text, write_bytes
from ..languages import long_code
from . import nltk_wordnet
from .tab_files import Lemmas, read_lemmas

PACKAGES = ("omw-1.4", "extended_omw")  # NLTK's: the wordnets, and words from Wiktionary
_FILE = re.compile(r"wn-(?:data|wikt)-([a-z]{3})\.tab")


def lemmas_of(language: str, files: Sequence[str], synsets: Container[str]) -> Lemmas:
    paths = [Path(name).expanduser() for name in files]
    parts = [read_lemmas(read_text(path), str(path), language, synsets) for path in paths]
    if not parts:  # several of its files have a few broken lines
        texts = _omw_texts(language)
        parts = [read_lemmas(text, name, language, synsets, strict=False) for name, text in texts]
    return sorted({pair for part in parts for pair in part})


def _omw_texts(language: str) -> list[tuple[str, str]]:
    code = long_code(language)
    own = list(_tab_files(_copies(), code))
    lacking = [] if own else download()
    folders = filter(None, map(nltk_wordnet.package_path, PACKAGES))
    texts = own + [text for folder in folders for text in _tab_files(folder, code)]
    why = f"NLTK cannot download {' and '.join(lacking)}"
    if not texts:
        raise SettingError(
            f"There is no lexicon for {language!r}: "
            f"{why if lacking else 'the Open Multilingual Wordnet has none'}. "
            "Give tab files as `lexicon` or --lexicon, or set `top_k` to rank all synsets."
        )
    if lacking:
        warnings.warn(f"{why}, so the lexicon for {language!r} may lack words.", stacklevel=1)
    return texts


def download() -> list[str]:
    """Fetch the packages that NLTK lacks, and name those that it still lacks."""
    for package in PACKAGES:
        if not nltk_wordnet.package_path(package):
            nltk_wordnet.try_download(package)
    return [package for package in PACKAGES if not nltk_wordnet.package_path(package)]


def keep_copies(folder: Path) -> int:
    """Take NLTK's packages, or loose files of theirs, from a folder. Returns how many."""
    archives = [path for package in PACKAGES for path in folder.rglob(f"{package}.zip")]
    for archive in archives:
        nltk_wordnet.install(archive)
    loose = [path for path in folder.rglob("wn-*.tab") if _FILE.fullmatch(path.name)]
    for path in loose:
        write_bytes(_copies() / path.parent.name / path.name, path.read_bytes())
    return len(archives) + len(loose)


def _copies() -> Path:
    return cache_root() / "lexicons"


def _tab_files(package: Path, code: str) -> Iterator[tuple[str, str]]:
    def is_wanted(name: str) -> bool:
        found = _FILE.fullmatch(name.rpartition("/")[2])
        return bool(found and found[1] == code)

    if package.suffix != ".zip":
        paths = (path for path in package.rglob("*.tab") if is_wanted(path.name))
        yield from ((str(path), read_text(path)) for path in paths)
        return
    try:
        with zipfile.ZipFile(package) as archive:
            for name in filter(is_wanted, archive.namelist()):
                yield name, decode(archive.read(name), f"{name} in {package}")
    except zipfile.BadZipFile as error:
        raise WordNetError(f"{package} is cut off or damaged. Delete it.") from error
