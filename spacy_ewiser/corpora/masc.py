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


def read_masc(path: Path, known_keys: Container[str]) -> Iterator[Document]:
    """Documents are named like `written/blog/Acephalous`. `path` is a zip of the repository."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = sorted(archive.namelist())
            maps = (archive.read(m).decode() for m in members if m.endswith("manual_map.txt"))
            pairs = (line.split("\t") for text in maps for line in text.splitlines())
            senses = {
                sense: tuple(key for key in keys.split(",") if key in known_keys)
                for sense, keys in pairs
            }
            for member in members:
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
