"""Text for the senses that a user's labels compete with, so that those keep their own contexts."""

from collections.abc import Iterator

import numpy as np
import spacy
from spacy.tokens import Doc

from ..corpora import glosses
from ..heads.rows import RIGHT, SenseRows
from ..heads.senses import SenseHead
from ..inventory import ids
from ..inventory.index import shipped_index
from ..inventory.protocol import SENSE, Inventory
from ..inventory.synset import synset_of
from ..pipeline.corpus import labelled_doc
from ..training.convert import example_doc

# Chosen on MASC's letters and spam, and on sentences that plainly mean a rival.
_RIVALS = 4  # of each labelled lemma, the most frequent first


def rival_docs(head: SenseHead, inventory: Inventory, rows: SenseRows) -> Iterator[Doc]:
    """An example of each rival, or else its definition."""
    index, nlp = inventory.index, spacy.blank("en")
    for sense in _rivals(head, rows):
        synset_id, key = index.synset_ids[index.sense_synsets[sense]], index.sense_keys[sense]
        if synset_id not in shipped_index().synset_rows and synset_id not in index.added:
            continue
        synset = synset_of(synset_id, index.added)
        lemma = ids.key_lemma(key)
        own = (text for text in synset.examples() if lemma[:-1].replace("_", " ") in text.lower())
        docs = [doc for text in own if (doc := example_doc(nlp, inventory, text, synset_id))]
        definition = glosses.definition(lemma, synset.definition(), key)
        yield from docs[:1] or [labelled_doc(nlp, definition, {key: synset_id})]


def _rivals(head: SenseHead, rows: SenseRows) -> Iterator[int]:
    index, table, counts = head.index, rows.candidates.data, head.counts.tolist()
    labelled = set(table[table[:, RIGHT] > 0, SENSE].tolist())
    for entry in np.unique(index.sense_entries[sorted(labelled)]).tolist():
        others = (sense for sense in index.senses(entry) if sense not in labelled)
        yield from sorted(others, key=lambda sense: -counts[sense])[:_RIVALS]
