"""The Hungarian data of Vincze et al. (2008), as Berend (2020) distilled it."""

from collections.abc import Iterator
from pathlib import Path

from ..corpora.document import Document, Mention
from ..util.errors import CorpusError
from ..util.files import read_text


def read_hungarian(path: Path) -> Iterator[Document]:
    """A document a sentence. Its one mention has the word form as lemma, and the label as key."""
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        if not line.strip():
            continue
        try:
            label, place, sentence = line.split("\t")
            document, spans = Document.from_sentences("", [sentence.split()])
            document.mentions.append(
                Mention((spans[int(place)],), (label,), lemma=label.split("_")[0])
            )
        except ValueError, IndexError:
            raise CorpusError(
                f"{path}, line {number}: expected a label, a word's index and a sentence, "
                "with tabs between them."
            ) from None
        yield document
