"""A language's lemmas: from the user's tab files, or from the Open Multilingual Wordnet."""

import re
import warnings
import zipfile
from collections.abc import Container, Iterator, Sequence
from pathlib import Path

from ...text.languages import long_code
from ...util.errors import SettingError, WordNetError
from ...util.files import cache_root, decode, read_text, write_bytes
from .. import nltk_wordnet
from ..protocol import Lemmas
from .tab_files import read_credits, read_lemmas

WIKTIONARY = "extended_omw"  # NLTK's package of its words
_FILE = re.compile(r"wn-(?:data|wikt)-([a-z]{3})\.tab")


def lemmas_of(
    language: str, files: Sequence[str], synsets: Container[str]
) -> tuple[Lemmas, tuple[str, ...]]:
    """The merged lemmas, and the credits of their files."""
    paths = [Path(name).expanduser() for name in files]
    texts = [(str(path), read_text(path)) for path in paths] or _omw_texts(language)
    # Several of the Open Multilingual Wordnet's files have a few broken lines.
    parts = [read_lemmas(text, name, language, synsets, strict=bool(files)) for name, text in texts]
    credits = dict.fromkeys(line for _, text in texts for line in read_credits(text))
    return sorted({pair for part in parts for pair in part}), tuple(credits)


def _omw_texts(language: str) -> list[tuple[str, str]]:
    code = long_code(language)
    own = list(_tab_files(_copies(), code))
    fault = "" if own else download()
    folders = filter(None, map(nltk_wordnet.package_path, _packages()))
    texts = own + [text for folder in folders for text in _tab_files(folder, code)]
    if not texts:
        raise SettingError(
            f"There is no lexicon for {language!r}: "
            f"{fault or 'the Open Multilingual Wordnet has none'}. "
            "Give tab files as `lexicon` or --lexicon, or set `top_k` to rank all synsets."
        )
    if fault:
        warnings.warn(f"The lexicon for {language!r} may lack words: {fault}.", stacklevel=1)
    return texts


def _packages() -> tuple[str, str]:
    return nltk_wordnet.omw_package(), WIKTIONARY


def download() -> str:
    """Fetch the packages that NLTK lacks. Returns why it still lacks some, if it does."""
    lacking = (package for package in _packages() if not nltk_wordnet.package_path(package))
    reasons = {package: nltk_wordnet.try_download(package) for package in lacking}
    failed = [package for package in reasons if not nltk_wordnet.package_path(package)]
    return f"NLTK cannot download {' and '.join(failed)} ({reasons[failed[0]]})" if failed else ""


def keep_copies(folder: Path) -> int:
    """Take NLTK's packages, or loose files of theirs, from a folder. Returns how many."""
    packages = *nltk_wordnet.OMW_EDITIONS, WIKTIONARY
    archives = [path for package in packages for path in folder.rglob(f"{package}.zip")]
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
