"""Corpora to DocBin files: running text, spaCy's tokens, and labels stored as senses are."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language
from spacy.tokens import Doc, DocBin
from srsly import msgpack
from tqdm import tqdm

from ..corpora import glosses, raganato
from ..corpora.document import Document
from ..corpora.glosstag import read_tagged_definitions
from ..corpora.masc import read_masc
from ..corpora.semcor import read_semcor
from ..inventory import nltk_wordnet
from ..inventory.build import build_index, id_of
from ..inventory.index import INDEX_FILE, Index
from ..inventory.protocol import Inventory
from ..inventory.wordnet import WordNet
from ..pipeline import records
from ..pipeline.corpus import labelled_doc
from ..pipeline.docs import select
from ..util.errors import CorpusError
from ..util.files import write_bytes
from ..wsd.reading import Reading
from . import variations

_HELD_OUT_DOCUMENTS = 10  # one in so many of SemCor's fully labelled documents
_HELD_OUT_EXAMPLES = 20
_HELD_OUT_MASC = 3
_MASC_DEV_CHARACTERS = 5000  # of a document, so that no long one decides the score


def convert(assets: Path, corpus: Path) -> None:
    nlp = spacy.blank("en")
    wordnet = nltk_wordnet.open_folder(assets / "nltk_data")
    index = build_index(wordnet)
    keys = index.key_synsets
    semcor = list(read_semcor(assets / "nltk_data" / "corpora" / "semcor.zip", keys))
    seen = (keys[key] for document in semcor for m in document.mentions for key in m.keys)
    write_bytes(corpus / INDEX_FILE, index.with_semcor(seen).to_bytes())

    def save(name: str, documents: Iterable[Document]) -> None:
        save_docs(corpus / f"{name}.spacy", (labelled_doc(nlp, d, keys) for d in documents))

    for path in sorted(assets.glob("english/*/*.data.xml")):
        save(path.parent.name, raganato.read_corpus(path, keys))
    for name, documents in _split_semcor(semcor, index).items():
        save(name, documents)
    masc = list(read_masc(assets / "masc/masc.zip", keys))[::_HELD_OUT_MASC]
    save("masc-dev", (variations.opening(document, _MASC_DEV_CHARACTERS) for document in masc))
    tagged = (read_tagged_definitions(p, keys) for p in sorted(assets.glob("glosstag/*.xml.gz")))
    save("tagged-definitions", (document for file in tagged for document in file))
    synsets = list(glosses.synsets_in_order(wordnet, index))
    firsts = ((synset.lemmas()[0], synset.definition()) for synset in synsets)
    save("definitions", (glosses.definition(one.name(), text, one.key()) for one, text in firsts))
    save("summaries", (glosses.summary(s.lemma_names(), s.definition()) for s in synsets))
    examples = list(_examples(nlp, index, synsets))
    # By text, since synsets share examples.
    held_out = [zlib.crc32(doc.text.encode()) % _HELD_OUT_EXAMPLES == 0 for doc in examples]
    for name, wanted in (("examples", False), ("examples-dev", True)):
        docs = (doc for doc, held in zip(examples, held_out, strict=True) if held == wanted)
        save_docs(corpus / f"{name}.spacy", docs)


def _split_semcor(documents: Sequence[Document], index: Index) -> dict[str, list[Document]]:
    """`dev` is for choosing and calibrating, `test` only for reporting."""
    verbs_only = [d for d in documents if d.name.startswith("brownv")]
    full = [d for d in documents if not d.name.startswith("brownv")]
    held_out = full[_HELD_OUT_DOCUMENTS // 2 :: _HELD_OUT_DOCUMENTS]
    train = [d for d in full if d not in held_out]
    test = held_out[1::3]
    moved = (variations.with_particle_moved(s, index) for s in _sentences(train + verbs_only))
    return {
        "semcor": train,
        "semcor-verbs": verbs_only,
        "semcor-lower": [
            *map(variations.lower_cased, train[::6]),
            *map(variations.casual, _sentences(train[3::6])),
        ],
        "semcor-sentences": _sentences(train[1::3]),
        "semcor-particles": [sentence for sentence in moved if sentence],
        "semcor-dev": [d for d in held_out if d not in test],
        "semcor-test": test,
    }


def _sentences(documents: Iterable[Document]) -> list[Document]:
    return [sentence for document in documents for sentence in variations.sentences(document)]


def _examples(nlp: Language, index: Index, synsets: Iterable[Any]) -> Iterator[Doc]:
    wordnet = WordNet(index)
    docs = (example_doc(nlp, wordnet, text, id_of(s)) for s in synsets for text in s.examples())
    return filter(None, docs)


def example_doc(nlp: Language, inventory: Inventory, text: str, synset_id: str) -> Doc | None:
    """A synset's example, with the word that stands for it labelled; None if none does."""
    doc = nlp.make_doc(text)
    words, positions, _ = select(doc)
    if not (found := glosses.find_example_word(inventory, words, synset_id)):
        return None
    tokens = [positions[word] for word in found[0]]
    records.replace_all(doc, [Reading.label(tokens, [synset_id], found[1])])
    return doc


def save_docs(path: Path, docs: Iterable[Doc]) -> None:
    docs = tqdm(docs, desc=path.name, unit=" docs", mininterval=1, delay=2)
    write_bytes(path, DocBin(["ORTH"], store_user_data=True, docs=docs).to_bytes())


def read_docs(path: Path) -> Iterable[Doc]:
    try:
        docs = DocBin().from_disk(path)
    except ValueError as error:
        raise CorpusError(f"{path} is cut off or damaged. Delete it and convert again.") from error
    return tqdm(_docs_of(docs), path.stem, len(docs), unit=" docs", mininterval=2, delay=2)


def _docs_of(docs: DocBin) -> Iterator[Doc]:
    """`get_docs` would scan every installed package's entry points for each doc's labels."""
    unpacker = msgpack.Unpacker(use_list=False, raw=False, strict_map_key=False)
    packed, docs.user_data = docs.user_data, []
    for doc, user_data in zip_longest(docs.get_docs(spacy.blank("en").vocab), packed):
        if user_data:
            unpacker.feed(user_data)
            doc.user_data.update(unpacker.unpack())
        yield doc
