"""The Hungarian data of Vincze et al. (2008), as Berend (2020) distilled it."""

from collections.abc import Iterator
from pathlib import Path

from ..errors import CorpusError
from ..files import read_text
from .document import Document, Unit


def read_hungarian(path: Path) -> Iterator[Document]:
    """A document a sentence, with one unit: its lemma is the word form, and its key the label."""
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        if not line.strip():
            continue
        try:
            label, place, sentence = line.split("\t")
            document, spans = Document.from_sentences("", [sentence.split()])
            document.units.append(Unit((spans[int(place)],), (label,), lemma=label.split("_")[0]))
        except ValueError, IndexError:
            raise CorpusError(
                f"{path}, line {number}: expected a label, a word's index and a sentence, "
                "with tabs between them."
            ) from None
        yield document
