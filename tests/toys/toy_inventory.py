"""An inventory of two made-up senses, whose lemma is any word that starts with it."""

import numpy as np

from spacy_ewiser.inventory.index import Index, SynsetFacts
from spacy_ewiser.inventory.protocol import INVENTORIES, ONLY_LEMMA

GADGET, BEAST = "gadget-n", "beast-n"
INDEX = Index.compile(
    [SynsetFacts(id, f"{id}.n.01", "noun.Tops", ["zork"], {}) for id in (GADGET, BEAST)],
    [("zork%1:03:00::", GADGET), ("zork%1:03:01::", BEAST)],
    [],
)


@INVENTORIES.register("toy")
class ToyInventory:
    is_complete = True

    def __init__(self, index, language, lemmas):
        self.index = index

    def choices(self, form, lemma="", lemma_is_given=False):
        return [self.candidates([0] if form.startswith("zork") else []), *[self.candidates([])] * 3]

    def matches(self, words):
        return []

    def candidates(self, entries):
        rows = [(sense, ONLY_LEMMA) for entry in entries for sense in self.index.senses(entry)]
        return np.array(rows, dtype=np.int32).reshape(-1, 2)
