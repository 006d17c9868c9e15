"""MASC with the dictionary senses of Yuan et al. (2016), mapped to sets of WordNet keys."""

import zipfile
from collections.abc import Container, Iterator
from itertools import dropwhile
from pathlib import Path
from xml.etree.ElementTree import Element

from ..util.errors import CorpusError
from .document import Document, Mention, parse_xml

# A line break is mostly where the source wrapped its text.
_BREAKS = {"NO_BREAK": "", "PARAGRAPH_BREAK": "\n\n"}


def read_sense_map(path: Path, known_keys: Container[str]) -> dict[str, tuple[str, ...]]:
    """For each of the dictionary's senses, the WordNet keys that it covers."""
    with zipfile.ZipFile(path) as archive:
        names = (name for name in archive.namelist() if name.endswith("manual_map.txt"))
        lines = [line for name in names for line in archive.read(name).decode().splitlines()]
    pairs = (line.split("\t") for line in lines)
    return {sense: tuple(k for k in keys.split(",") if k in known_keys) for sense, keys in pairs}


def read_masc(path: Path, known_keys: Container[str]) -> Iterator[Document]:
    """Documents are named like `written/blog/Acephalous`. `path` is a zip of the repository."""
    try:
        with zipfile.ZipFile(path) as archive:
            senses = read_sense_map(path, known_keys)
            for member in sorted(archive.namelist()):
                _, inside, name = f"/{member}".rpartition("/masc/")
                if inside and name.endswith(".xml"):
                    with archive.open(member) as file:
                        root = parse_xml(file, f"{member} in {path}")
                    yield _document(name.removesuffix(".xml"), root, senses)
    except zipfile.BadZipFile as error:
        raise CorpusError(f"{path} is cut off or damaged. Delete it and fetch it again.") from error


def _document(name: str, root: Element, senses: dict[str, tuple[str, ...]]) -> Document:
    # A file's first paragraph is its own path.
    words = dropwhile(lambda word: word.get("break_level") != "PARAGRAPH_BREAK", root)
    parts: list[str] = []
    mentions, length = [], 0
    for word in words:
        form = word.get("text", "")
        parts.append((_BREAKS.get(word.get("break_level", ""), " ") if parts else "") + form)
        length += len(parts[-1])
        if keys := senses.get(word.get("sense", "")):
            mentions.append(
                Mention(((length - len(form), length),), keys, lemma=word.get("lemma", ""))
            )
    return Document(name, "".join(parts), mentions)
