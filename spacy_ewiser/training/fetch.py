"""Fill the assets folder, from the publishers or from a local copy.

spaCy's own `assets` section is not run by a workflow, and cannot take a local folder.
"""

import json
import os
import shutil
import urllib.request
from http.client import HTTPException
from pathlib import Path

from tqdm import tqdm

from ..errors import CorpusError, first_line
from ..files import replacing

_TIMEOUT_SECONDS = 60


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
        with replacing(assets / path) as scratch:
            if local is None:
                _download(source["url"].format(file=file), scratch)
            elif (local / path).is_file():
                shutil.copyfile(local / path, scratch)
            else:
                raise CorpusError(f"{local} has no {path}. Lay it out as assets/sources.json says.")
            scratch.chmod(0o644)  # NLTK refuses data that a group may write


def _download(url: str, path: Path) -> None:
    try:
        with urllib.request.urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
            path.write_bytes(response.read())
    except (OSError, HTTPException) as error:
        raise CorpusError(
            f"Cannot download {url} ({first_line(error)}). "
            "Set EWISER_DATA to a folder that has the files of assets/sources.json."
        ) from error
