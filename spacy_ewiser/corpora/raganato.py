"""The evaluation framework's format (Raganato et al. 2017): NAME.data.xml and key files."""

import re
from collections.abc import Container, Iterable, Iterator
from pathlib import Path
from typing import IO
from xml.etree.ElementTree import Element

from ..inventory import ids
from ..text.languages import differ
from ..util.errors import CorpusError
from ..util.files import read_text
from .document import Document, Mention, parse_xml

Keys = dict[str, tuple[str, ...]]
_KEY = re.compile(r"[^%]*%[^:]*(:[^:]*){4}|wn:\d{8}[nvar]")
_LETTERS = dict(zip("NVARSJ", (*ids.UNIVERSAL_POS, "ADJ", "ADJ"), strict=True))
_PENN = dict(zip(("NN", "VB", "JJ", "RB"), ids.UNIVERSAL_POS, strict=True))


def read_documents(file: IO[bytes], source: str, gold: Keys | None = None) -> list[Document]:
    """Every token is a mention with its lemma and tag. An instance also has an id."""
    root = parse_xml(file, source)
    documents, seen = [], set()
    for text in root.iter("text"):
        sentences = [list(_tokens(sentence)) for sentence in text.iter("sentence")]
        tokens = [token for sentence in sentences for token in sentence]
        forms = [[" ".join((t.text or "").split()) or "_" for t in s] for s in sentences]
        document, spans = Document.from_sentences(text.get("id", ""), forms, root.get("lang", ""))
        for token, span in zip(tokens, spans, strict=True):
            name, lemma, pos = (token.get(field, "") for field in ("id", "lemma", "pos"))
            if token.tag != "instance":
                name = ""
            elif not (lemma and pos) or name.split() != [name] or name in seen:
                raise CorpusError(
                    f"{source}, text {document.name!r}: the instance {name or token.text!r} "
                    "needs a lemma, a pos, and an id of its own without spaces."
                )
            seen.add(name)
            keys = gold.get(name, ()) if gold else ()
            document.mentions.append(Mention((span,), keys, None, lemma, _universal(pos), name))
        documents.append(document)
    if not any(document.mentions for document in documents):
        raise CorpusError(f"{source} has no <text> element with words. Give a NAME.data.xml file.")
    if instances(documents):
        check_instances(documents, source)
    return documents


def _tokens(sentence: Element) -> Iterator[Element]:
    """Some corpora mark only the instances, and leave the other words as text between them."""

    def loose(text: str | None) -> Iterator[Element]:
        for word in (text or "").split():
            token = Element("wf")
            token.text = word
            yield token

    yield from loose(sentence.text)
    for token in sentence:
        yield from (token, *loose(token.tail))


def _universal(tag: str) -> str:
    tag = tag.upper()
    return _LETTERS.get(tag) or _PENN.get(tag[:2]) or tag


def check_instances(documents: Iterable[Document], source: str) -> None:
    tags = {mention.pos for mention in instances(documents)}
    if tags.isdisjoint((*ids.UNIVERSAL_POS, "PROPN")):
        found = f"its tags are {', '.join(sorted(tags)[:5])}" if tags else "it has none at all"
        raise CorpusError(
            f"{source} has no <instance> whose pos is NOUN, VERB, ADJ, ADV or one of n v a r: "
            f"{found}."
        )


def key_lines(path: Path) -> Iterator[tuple[str, str, list[str]]]:
    """For each line of a key file, its place, its instance and its senses as they are written."""
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        if fields := line.split():
            yield f"{path}, line {number}", fields[0], fields[1:]


def read_keys(path: Path) -> Keys:
    keys: Keys = {}
    for place, name, senses in key_lines(path):
        if not senses or not all(map(_KEY.fullmatch, senses)):
            raise CorpusError(
                f"{place}: expected an id and sense keys, not {' '.join([name, *senses])[:80]!r}. "
                "If the file is cut off, fetch it again."
            )
        keys[name] = tuple(dict.fromkeys((*keys.get(name, ()), *map(ids.plain_key, senses))))
    return keys


def gold_file(path: Path) -> Path:
    gold_path = path.with_name(
        Path(path.name.removesuffix(".gz")).stem.removesuffix(".data") + ".gold.key.txt"
    )
    if not gold_path.exists():
        raise CorpusError(f"{path} has no gold file. Put {gold_path.name} beside it.")
    return gold_path


def read_corpus(path: Path, known_keys: Container[str], language: str = "") -> list[Document]:
    """NAME.data.xml, labelled from the NAME.gold.key.txt beside it."""
    with path.open("rb") as file:
        gold_path = gold_file(path)
        gold = read_keys(gold_path)
        documents = read_documents(file, str(path), gold)
    check_instances(documents, str(path))
    if fault := wrong_language(documents[0], language):
        raise CorpusError(f"{path}: {fault}")
    for mention in instances(documents):
        if not any(key in known_keys for key in gold.pop(mention.id, ())):
            raise CorpusError(
                f"{gold_path} has no WordNet 3.0 sense for {mention.id}. "
                "If the file is cut off, fetch it again."
            )
    if gold:
        raise CorpusError(f"{path} lacks {next(iter(gold))}, which {gold_path.name} labels.")
    return documents


def wrong_language(document: Document, language: str) -> str:
    if not differ(document.language, language):
        return ""
    return f"it is in {document.language!r}, not {language!r}. Give --lang {document.language}."


def instances(documents: Iterable[Document]) -> list[Mention]:
    return [mention for document in documents for mention in document.mentions if mention.id]
