"""Take senses out of the model and its training, and add them back from their glosses.

    python benchmarks/added_senses.py CONFIG ASSETS CORPUS CACHE MODEL

It trains MODEL without 400 synsets and without any example of theirs or of their siblings, the
other senses of their lemmas. The first 200 served to choose the settings; the rest are reported.
"""

import argparse
import random
from dataclasses import replace
from pathlib import Path

import spacy

from spacy_ewiser.adapt.add_senses import add_senses
from spacy_ewiser.adapt.senses_file import SenseEntry
from spacy_ewiser.inventory import ids, nltk_wordnet
from spacy_ewiser.inventory.build import id_of
from spacy_ewiser.inventory.index import Index
from spacy_ewiser.inventory.wordnet import WordNet
from spacy_ewiser.training.data import DEFINITIONS, Data
from spacy_ewiser.training.recipe import Recipe
from spacy_ewiser.training.train import checkpoint_files, fitted
from spacy_ewiser.training.vectors import Encoded
from spacy_ewiser.wsd.batch import EncodedPassage
from spacy_ewiser.wsd.bundle import Bundle
from spacy_ewiser.wsd.settings import Settings

HALF = 200


def entry_of(index, label):
    return index.entry(ids.key_lemma(label.sense_key), ids.key_pos(label.sense_key))


def choose(index, examples):
    """Synsets with an example of an ambiguous word, no two sharing a lemma; and their entries."""
    labels = [labels[0] for _, labels, _ in examples if labels]
    chosen, taken = {}, set()
    for label in random.Random(0).sample(labels, len(labels)):
        synset, entry = label.synset_ids[0], entry_of(index, label)
        lemmas = set(index.lemma_names[index.synset_rows[synset]].lower().split())
        if len(index.senses(entry)) > 1 and taken.isdisjoint(lemmas) and len(chosen) < 2 * HALF:
            chosen[synset] = entry
            taken |= lemmas
    return chosen


def without(index, removed):
    facts = (
        replace(f, related={r: [t for t in to if t not in removed] for r, to in f.related.items()})
        for f in index.facts()
        if f.id not in removed
    )
    senses = [pair for pair in index.key_synsets.items() if pair[1] not in removed]
    inflections = [(ids.POS[pos], form, bases) for (form, pos), bases in index.inflections.items()]
    return Index.compile(facts, senses, inflections)


class DataWithout(Data):
    def __init__(self, data, chosen):
        super().__init__(data.recipe, data.corpus, data.cache)
        self.whole, self.chosen, self.entries = data.index, chosen, set(chosen.values())
        self.index = without(data.index, chosen)
        self.inventory = WordNet(self.index)

    def is_test(self, label):
        return label.synset_ids[0] in self.chosen or entry_of(self.whole, label) in self.entries

    @property
    def sentence_view(self):
        return super().sentence_view[[id not in self.chosen for id in self.whole.synset_ids]]

    def texts(self, name):
        for number, (words, labels, vectors) in enumerate(super().texts(name)):
            if name == DEFINITIONS and self.whole.synset_ids[number] in self.chosen:
                continue
            if name != "examples" or not any(map(self.is_test, labels)):
                yield Encoded(
                    words,
                    [x for x in labels if self.chosen.keys().isdisjoint(x.answers)],
                    vectors,
                )


def entries_for(synset_ids, wordnet, index, hypernyms):
    for synset_id in synset_ids:
        synset = wordnet.synset_from_pos_and_offset(synset_id[-1], int(synset_id[:-2]))
        above = [h for h in sorted(map(id_of, synset.hypernyms())) if h in index.synset_rows]
        names, gloss = synset.lemma_names(), synset.definition()
        yield SenseEntry(synset_id, names, synset_id[-1], gloss, [], above if hypernyms else [])


def shares(bundle, new_ids, chosen, index, examples):
    """Of their own examples, and of their siblings', the share that the added senses get."""
    scorer, own, siblings = bundle.scorer(), [], []
    rival = {chosen[old]: new for old, new in new_ids.items()}
    for words, (label,), vectors in examples:
        wanted = new_ids.get(label.synset_ids[0])
        if other := wanted or rival.get(entry_of(index, label)):
            (readings,) = scorer.read([EncodedPassage(words, vectors.astype("f4"))], Settings())
            found = next(r for r in readings if label.tokens[0] in r.tokens)
            (own if wanted else siblings).append(found.synset_ids[:1] == (other,))
    return [f"{sum(wins) / max(len(wins), 1):.1%} of {len(wins)}" for wins in (own, siblings)]


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("config", "assets", "corpus", "cache", "model"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args(arguments)
    spacy.prefer_gpu()
    data = Data(Recipe.read(args.config), args.corpus, args.cache)
    examples = [
        text for name in ("examples", "examples-dev") for text in data.texts(name) if text[1]
    ]
    chosen = choose(data.index, examples)
    if not args.model.exists():
        checkpoints = checkpoint_files(data, data.recipe, args.cache / "added-senses")
        fitted(DataWithout(data, chosen), data.recipe, checkpoints).save(args.model)
    bundle, wordnet = Bundle.load(args.model), nltk_wordnet.open_folder(args.assets / "nltk_data")
    reported = list(chosen)[len(chosen) // 2 :]
    for hypernyms in (False, True):
        entries = list(entries_for(reported, wordnet, bundle.heads.senses.index, hypernyms))
        edited, added = add_senses(bundle, entries)
        new_ids = {old: sense.id for old, sense in zip(reported, added, strict=True)}
        won, taken = shares(edited, new_ids, chosen, data.index, examples)
        print(f"hypernyms {hypernyms}: they win {won}, and take {taken}", flush=True)


if __name__ == "__main__":
    main()
