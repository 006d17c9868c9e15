"""Lexicons in the tab format of the Open Multilingual Wordnet."""

import csv
import re
from collections.abc import Container, Iterable
from itertools import takewhile

from ...text.languages import differ
from ...text.vowel_marks import full_spelling, without_vowel_marks
from ...text.words import normalise
from ...util.errors import CorpusError
from .. import ids
from ..protocol import Lemmas

_SYNSET = re.compile(r"([0-9]{8})-([nvars])")
_KIND = re.compile(r"(?:([\w*-]+):)??((?:lemma|def|exe)(?::\w+)?)")  # with its language
_SEPARATOR = re.compile(r'(?:-[nvars]|lemma)"? *([,;])')  # where a spreadsheet left no tabs
_HEADINGS = {"synset", "synset_id", "offset", "offset-pos", "id"}
# Chinese "可以+的" has its particle, and the Hebrew wordnet starts a near match with "!".
_EDITORIAL = re.compile(r"\+[^\x00-\x7f].*|^!(?=[^\x00-\x7f])")
_NO_WORD = "GAP!"
_LONGEST_LINE, _LONGEST_WORD = 10_000, 500


def spelt(word: str) -> str:
    """As an index of another language writes it: lower case, with accents, `_` for a space."""
    form = normalise(word)[0].lower().replace(" ", "_")
    return form if form.isascii() else without_vowel_marks(form)


def read_lemmas(
    text: str, source: str, language: str, synsets: Container[str], strict: bool = True
) -> Lemmas:
    """Rows of other kinds or other languages are left out, and unless `strict`, broken ones."""
    lemmas: Lemmas = []
    rows = [(line, _cells(line)) for line in text.split("\n")]
    width = min(
        (len(cells) for line, cells in rows if "lemma" in line and _SYNSET.search(line)), default=0
    )
    for number, (line, cells) in enumerate(rows, start=1):
        filled = list(filter(None, cells))
        if not filled or (cells[0].startswith("#") and not _SYNSET.fullmatch(filled[-1])):
            continue
        if (
            not lemmas
            and _HEADINGS.intersection(map(str.lower, filled))
            and not _SYNSET.search(line)
        ):
            continue
        try:
            lemmas += _pairs(filled, language, synsets, may_have_more=width == len(cells))
        except ValueError as fault:
            if strict:
                raise CorpusError(f"{source}, line {number}: {fault}") from None
    if strict and not lemmas:
        raise CorpusError(f"{source} has no lemma of the pipeline's language, {language!r}.")
    return lemmas


def _cells(line: str) -> list[str]:
    line = line[:_LONGEST_LINE]
    mark = "\t" if "\t" in line else (found := _SEPARATOR.search(line)) and found[1]
    if not mark:
        return line.split(maxsplit=2)
    cells = next(csv.reader([line], delimiter=mark)) if '"' in line else line.split(mark)
    return [cell.strip() for cell in cells]


def _pairs(cells: list[str], language: str, synsets: Container[str], may_have_more: bool) -> Lemmas:
    """Further columns are passed over if every row has them."""
    row = cells[::-1] if _SYNSET.fullmatch(cells[-1]) and not _SYNSET.fullmatch(cells[0]) else cells
    name, label, word, *_ = *row, "", ""
    synset, kind = _SYNSET.fullmatch(name.lower()), _KIND.fullmatch(label.lower())
    if synset and kind and (kind[2] != "lemma" or differ(kind[1] or "", language)):
        return []
    if synset and kind and word == _NO_WORD:
        return []
    word = _EDITORIAL.sub("", word)
    lemma = spelt(word)
    if not (synset and kind and 0 < len(lemma) <= _LONGEST_WORD) or (
        len(row) > 3 and not may_have_more
    ):
        raise ValueError(
            "expected a synset, `lemma` and a word with tabs between them, as in "
            f"'09213565-n\\tlemma\\torilla', not {chr(9).join(cells)[:60]!r}."
        )
    synset_id = ids.synset_id(int(synset[1]), synset[2])
    if synset_id not in synsets:
        raise ValueError(
            f"WordNet 3.0 has no synset {synset_id}. If the file is for another version of "
            "WordNet, map its offsets to 3.0."
        )
    return [(form, synset_id) for form in dict.fromkeys((lemma, spelt(full_spelling(word))))]


def read_credits(text: str) -> tuple[str, ...]:
    """The comments that open a file, where a wordnet names its makers and its licence."""
    lines = filter(None, map(str.strip, text.split("\n")))
    return tuple(takewhile(lambda line: line[0] == "#" and not _SYNSET.search(line), lines))


def write_lemmas(lemmas: Lemmas, credits: Iterable[str] = ()) -> bytes:
    quoted = ((lemma.replace('"', '""'), synset_id) for lemma, synset_id in lemmas)
    rows = (f'{synset_id}\tlemma\t"{lemma}"' for lemma, synset_id in quoted)
    return "".join(f"{line}\n" for line in (*credits, *rows)).encode()
