"""Lexicons in the tab format of the Open Multilingual Wordnet."""

import re
from collections.abc import Container, Iterator

from .. import ids
from ..errors import CorpusError
from ..languages import differ
from ..words import normalise

Lemmas = list[tuple[str, str]]  # a lemma as the index spells it, and a synset's id

# A spreadsheet may have parted the columns otherwise, and quoted them.
_ROW = re.compile(
    r'"?(?P<offset>\d{8})-(?P<pos>[nvars])"? *(?P<mark>[\t,; ]) *"?(?P<kind>[\w:*-]+)"? *(?P=mark)'
    r' *(?:"(?P<quoted>(?:[^"]|"")*)"|(?P<plain>.*?))[ \t]*+(?P=mark)*+',
    re.IGNORECASE,
)
_KINDS = ("lemma", "def", "exe")
_CHINESE_PARTICLE = re.compile(r"\+[^\x00-\x7f].*")  # "可以+的"
_LONGEST_LINE = 10_000


def spelt(word: str) -> str:
    """As an index of another language writes it: lower case, with accents, `_` for a space."""
    return normalise(word)[0].lower().replace(" ", "_")


def read_lemmas(
    text: str, source: str, language: str, synsets: Container[str], strict: bool = True
) -> Lemmas:
    """Rows of other kinds or other languages are left out, and unless `strict`, broken ones."""
    lemmas = []
    for number, line in _rows(text):
        try:
            if pair := _pair(line, language, synsets):
                lemmas.append(pair)
        except ValueError as fault:
            if strict:
                raise CorpusError(f"{source}, line {number}: {fault}") from None
    if strict and not lemmas:
        raise CorpusError(f"{source} has no lemma of the pipeline's language, {language!r}.")
    return lemmas


def _rows(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text.split("\n"), start=1):
        line = line.strip().lstrip("\ufeff")
        if line.strip('\t,;"') and not line.startswith(("#", '"#')):
            yield number, line


def _pair(line: str, language: str, synsets: Container[str]) -> tuple[str, str] | None:
    row = _ROW.fullmatch(line) if len(line) < _LONGEST_LINE else None
    names = row["kind"].lower().split(":") if row else []
    code = names.pop(0) if names[1:] and names[0] not in _KINDS else ""
    if row and names[0] in _KINDS and (names != ["lemma"] or differ(code, language)):
        return None
    written = (row["plain"] or (row["quoted"] or "").replace('""', '"')) if row else ""
    lemma = spelt(_CHINESE_PARTICLE.sub("", written))
    if not (row and names == ["lemma"] and lemma) or "\t" in written:
        raise ValueError(
            "expected a synset, `lemma` and a word with tabs between them, as in "
            f"'09213565-n\\tlemma\\torilla', not {line[:60]!r}."
        )
    synset_id = ids.synset_id(int(row["offset"]), row["pos"].lower())
    if synset_id not in synsets:
        raise ValueError(
            f"WordNet 3.0 has no synset {synset_id}. If the file is for another version of "
            "WordNet, map its offsets to 3.0."
        )
    return lemma, synset_id


def write_lemmas(lemmas: Lemmas) -> bytes:
    quoted = ((lemma.replace('"', '""'), synset_id) for lemma, synset_id in lemmas)
    return "".join(f'{synset_id}\tlemma\t"{lemma}"\n' for lemma, synset_id in quoted).encode()
