"""SemCor 3.0, from NLTK's semcor.zip. NLTK's own reader drops what it cannot resolve."""

import zipfile
from collections.abc import Container, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from xml.etree.ElementTree import Element

from ..text import no_sense
from ..util.errors import CorpusError
from .document import Document, Mention, Span, parse_xml


def read_semcor(path: Path, known_keys: Container[str]) -> Iterator[Document]:
    """Documents are named like `brown1/br-a01`. In `brownv`, only verbs have senses."""
    try:
        with zipfile.ZipFile(path) as archive:
            for member in sorted(name for name in archive.namelist() if name.endswith(".xml")):
                with archive.open(member) as file:
                    root = parse_xml(file, f"{member} in {path}")
                yield _document(f"{member.split('/')[-3]}/{Path(member).stem}", root, known_keys)
    except zipfile.BadZipFile as error:
        raise CorpusError(f"{path} is cut off or damaged. Delete it and fetch it again.") from error


def _parts(token: Element) -> list[str]:
    return (token.text or "").replace("_", " ").split()


def _document(name: str, root: Element, known_keys: Container[str]) -> Document:
    sentences = [[token for token in sentence if _parts(token)] for sentence in root.iter("s")]
    forms = [[part for token in sentence for part in _parts(token)] for sentence in sentences]
    document, spans = Document.from_sentences(name, forms)
    remaining = iter(spans)
    for sentence in sentences:
        mentions = {}
        for i, token in enumerate(sentence):
            parts = list(islice(remaining, len(_parts(token))))
            if token.tag == "wf":
                mention = _mention(token, (parts[0][0], parts[-1][1]), known_keys)
                mentions[i] = replace(mention, pos=token.get("pos", ""))
        # `dc` is the distance to the rest of a split multiword.
        for i, token in enumerate(sentence):
            if "dc" in token.attrib and (head := i + int(token.attrib["dc"])) in mentions.keys() - {
                i
            }:
                joined = sorted(mentions[head].spans + mentions.pop(i).spans)
                mentions[head] = replace(mentions[head], spans=tuple(joined))
        document.mentions += mentions.values()
    return document


def _mention(token: Element, span: Span, known_keys: Container[str]) -> Mention:
    lemma = token.get("lemma", "").lower()
    written = (f"{lemma}%{sense}" for sense in token.get("lexsn", "").split(";"))
    keys = tuple(key for key in written if key in known_keys)
    if "pn" in token.attrib:  # its key only says person, group or location
        return Mention((span,), keys, no_sense.NAME)
    if keys:
        return Mention((span,), keys)
    # A sense that WordNet 3.0 dropped, a word that was never tagged, or one used figuratively.
    if lemma or token.get("cmd") == "tag" or token.get("ot") in ("metaphor", "nonceword"):
        return Mention((span,), reason=no_sense.UNLABELLED)
    is_name = token.get("pos", "").startswith("NNP") and (token.text or "").istitle()
    return Mention((span,), reason=no_sense.NAME if is_name else no_sense.FUNCTION_WORD)
