"""The Princeton WordNet Gloss Corpus: definitions and examples, some of whose words have senses."""

import gzip
import zlib
from collections.abc import Container, Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from ..util.errors import CorpusError
from .document import Document, Mention, Span, parse_xml


def read_tagged_definitions(path: Path, known_keys: Container[str]) -> Iterator[Document]:
    """One document a definition, named by its synset. The examples tag only their own lemma."""
    try:
        with gzip.open(path) as file:
            root = parse_xml(file, str(path))  # type: ignore[arg-type]
    except (gzip.BadGzipFile, zlib.error) as error:
        raise CorpusError(f"{path} is damaged. Delete it and fetch it again.") from error
    for synset in root.iter("synset"):
        for definition in synset.iter("def"):
            tokens = [t for t in definition.iter() if t.tag in ("wf", "cf") and _form(t)]
            # Without its lemma in front, a definition is a fragment with no subject.
            lead = [synset.findtext("terms/term", ""), ":"]
            document, spans = Document.from_sentences(
                synset.get("id", ""), [lead + [*map(_form, tokens)]]
            )
            document.mentions = list(_mentions(tokens, spans[len(lead) :], known_keys))
            if document.mentions:
                yield document


def _form(token: Element) -> str:
    return " ".join("".join(token.itertext()).split())


def _mentions(
    tokens: list[Element], spans: list[Span], known_keys: Container[str]
) -> Iterator[Mention]:
    for token, span in zip(tokens, spans, strict=True):
        if keys := _keys(token, known_keys):
            yield Mention((span,), keys)
        for multiword in token.iter("glob"):
            if keys := _keys(multiword, known_keys):
                members = (multiword.get("coll") in t.get("coll", "").split(",") for t in tokens)
                yield Mention(
                    tuple(s for s, inside in zip(spans, members, strict=True) if inside), keys
                )


def _keys(element: Element, known_keys: Container[str]) -> tuple[str, ...]:
    written = [tag.get("sk", "") for tag in element.findall("id")]
    # Some satellites are spelt %3.
    spellings = (spelt for key in written for spelt in (key, key.replace("%3", "%5")))
    return tuple(dict.fromkeys(key for key in spellings if key in known_keys))
