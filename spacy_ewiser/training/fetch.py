"""What the other steps start from: the assets, from their publishers or a local copy, and the code.

spaCy's own `assets` section is not run by a workflow, and cannot take a local folder.
"""

import hashlib
import json
import os
import re
import shutil
import urllib.request
import zipfile
import zlib
from http.client import HTTPException
from pathlib import Path

from tqdm import tqdm

from ..inventory.nltk_wordnet import replacing_data
from ..util.errors import CorpusError, first_line
from ..util.files import read_bytes, replacing, write_bytes

_TIMEOUT_SECONDS = 60
_NOT_FOR_TRAINING = ("adapt", "annotate", "cli", "papers", "spark.py")
_NLTK_FOLDER = "nltk_data/corpora"


def fetch(assets: Path) -> None:
    """Get each file of sources.json that `assets` lacks. EWISER_DATA has the same layout."""
    local = Path(folder).expanduser() if (folder := os.environ.get("EWISER_DATA")) else None
    sources = json.loads((assets / "sources.json").read_bytes())
    wanted = [(source, file) for source in sources for file in source["files"]]
    for source, file in tqdm(wanted, desc="assets", unit=" files"):
        path = Path(source["folder"], file)
        is_to_be_had = (local / path).is_file() if local else source["url"]
        if (assets / path).exists() or (source.get("optional") and not is_to_be_had):
            continue
        is_nltks = source["folder"] == _NLTK_FOLDER
        with (
            replacing_data(assets / "nltk_data", file)
            if is_nltks
            else replacing(assets / path) as scratch
        ):
            origin = str(local / path) if local else source["url"].format(file=file)
            if local is None:
                _download(origin, scratch)
            elif (local / path).is_file():
                shutil.copyfile(local / path, scratch)
            else:
                raise CorpusError(f"{local} has no {path}. Lay it out as assets/sources.json says.")
            wanted_checksum = source["files"][file]
            if wanted_checksum and wanted_checksum != checksum(scratch, source.get("members", "")):
                raise CorpusError(
                    f"{origin} is damaged or has changed: its checksum is not that in sources.json."
                )


def note_source(output: Path) -> None:
    """The digests of the package's code, for later steps to depend on. A list of its files in
    project.yml would go out of date, and its folders also hold Python's caches.
    """
    package = Path(__file__).parents[1]
    files = (file.relative_to(package) for file in sorted(package.rglob("*.py")))
    used = (file for file in files if file.parts[0] not in _NOT_FOR_TRAINING)
    digests = {file.as_posix(): checksum(package / file, "") for file in used}
    write_bytes(output, json.dumps(digests, indent=2).encode())


def checksum(path: Path, members: str) -> str:
    """Of the content, since one archive can be packed in many ways: in a zip, of those `members`
    that match the pattern.
    """
    if not members:
        return hashlib.sha256(read_bytes(path)).hexdigest()
    try:
        with zipfile.ZipFile(path) as archive:
            names = filter(re.compile(members).search, archive.namelist())
            digests = sorted(hashlib.sha256(archive.read(name)).digest() for name in names)
    except zipfile.BadZipFile, zlib.error:
        return ""
    return hashlib.sha256(b"".join(digests)).hexdigest()


def _download(url: str, path: Path) -> None:
    try:
        with urllib.request.urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
            path.write_bytes(response.read())
    except (OSError, HTTPException) as error:
        raise CorpusError(
            f"Cannot download {url} ({first_line(error)}). "
            "Set EWISER_DATA to a folder that has the files of assets/sources.json."
        ) from error
