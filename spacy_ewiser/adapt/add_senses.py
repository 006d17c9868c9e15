"""Give a model new senses from their glosses, with no training.

A gloss goes through the views that made `O`, and so lands where the sense head expects it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import spacy
import torch

from ..corpora import glosses
from ..corpora.document import Document
from ..embeddings.views import Space, fact_views
from ..encoders.protocol import Encoder, EncoderOptions, open_encoder
from ..heads.transfer import for_index
from ..inventory import ids
from ..inventory.editing import IndexEditor
from ..inventory.index import AddedSense, Index
from ..inventory.lexicon import spelling
from ..inventory.names import SynsetNames
from ..pipeline.corpus import labelled_doc
from ..training.data import definition_vector
from ..training.vectors import Encoded, encode_docs
from ..util.errors import CorpusError, ModelError
from ..wsd.bundle import Bundle
from .senses_file import SenseEntry

# Chosen on senses that were taken out of the model: benchmarks/added_senses.py.
_NEIGHBOURS = 8  # the nearest synsets stand in for the relations that a new one lacks
_BIAS = 0.6  # a user adds a sense that occurs, and no count says so
_EXAMPLE_WEIGHT = 0.5  # against 1 for the gloss


def add_senses(
    bundle: Bundle, entries: Sequence[SenseEntry], encoder_copy: str | None = None
) -> tuple[Bundle, list[AddedSense]]:
    space, index = bundle.space, bundle.heads.senses.index
    if space is None or "centroid" in space.tables:
        raise ModelError(
            "This model's synset embeddings cannot be extended from a gloss. "
            "Add the senses to the shipped model, and fine-tune that."
        )
    names = SynsetNames(index)
    _refuse_repeats(entries, index)
    hypernyms = [[_hypernym(entry, name, names) for name in entry.hypernyms] for entry in entries]
    spec = replace(bundle.own_encoder, lead=space.definition_lead)
    encoder = replace(bundle, encoder=spec).open_encoder(encoder_copy)
    views = _text_views(space, entries, encoder, bundle.heads.deviation.cpu().numpy())
    editor, added = IndexEditor(index), []
    nearest = _nearest(bundle, entries, space.embed(views))
    for entry, above, near in zip(entries, hypernyms, nearest, strict=True):
        like = list(dict.fromkeys([*map(index.synset_rows.__getitem__, above), *near]))
        added.append(editor.add(entry.lemmas, entry.gloss, entry.examples, above, like))
    index = editor.compiled()
    rows = [index.synset_rows[sense.id] for sense in added]
    vectors = space.embed(views | fact_views(index, rows))
    heads = for_index(bundle.heads, index, dict(zip((s.id for s in added), vectors, strict=True)))
    heads.senses.sense_bias.data[torch.from_numpy(np.isin(index.sense_synsets, rows))] = _BIAS
    return replace(bundle, heads=heads), added


def _refuse_repeats(entries: Sequence[SenseEntry], index: Index) -> None:
    known = {(s.lemma_names[0], s.id[-1], s.gloss): "the model" for s in index.added.values()}
    for entry in entries:
        if (identity := (entry.lemmas[0], entry.pos, entry.gloss)) in known:
            raise CorpusError(f"{entry.place}: this sense is already in {known[identity]}.")
        known[identity] = entry.place


def _hypernym(entry: SenseEntry, name: str, names: SynsetNames) -> str:
    for synset_id in names.resolve(name):
        if synset_id[-1] == entry.pos:
            return synset_id
    raise CorpusError(
        f"{entry.place}: the hypernym {name!r} is no synset of the model with this part of speech. "
        "Name one as in photograph.n.01."
    )


def _text_views(
    space: Space, entries: Sequence[SenseEntry], encoder: Encoder, deviation: np.ndarray
) -> dict[str, np.ndarray]:
    nlp = spacy.blank("en")

    def read(documents: list[Document], encoder: Encoder, pooled: bool) -> Iterator[Encoded]:
        return encode_docs(
            (labelled_doc(nlp, d, {"": ""}) for d in documents), encoder, pooled=pooled
        )

    views = {}
    if "definition" in space.tables:
        definitions = [glosses.definition(entry.lemmas[0], entry.gloss, "") for entry in entries]
        vectors = np.stack(list(map(definition_vector, read(definitions, encoder, pooled=False))))
        views["definition"] = vectors / deviation
    if space.sentence_encoder:
        documents = []
        for entry in entries:
            examples = [Document("", example) for example in entry.examples]
            documents += [glosses.summary(entry.lemmas, entry.gloss), *examples]
        texts = read(
            documents, open_encoder(space.sentence_encoder, EncoderOptions("float32")), pooled=True
        )
        means = []
        for entry in entries:
            weights = [1.0] + [_EXAMPLE_WEIGHT / len(entry.examples) for _ in entry.examples]
            means.append(
                np.average([next(texts).vectors[0] for _ in weights], axis=0, weights=weights)
            )
        views["sentence"] = np.stack(means)
    return views


def _nearest(bundle: Bundle, entries: Sequence[SenseEntry], vectors: np.ndarray) -> Iterator[list]:
    """For each entry, the closest synsets of its part of speech that are not its rivals."""
    head = bundle.heads.senses
    index = head.index
    table = head.output.embeddings(np.arange(len(index))).cpu()
    letters = np.array([synset_id[-1] for synset_id in index.synset_ids])
    for entry, vector in zip(entries, vectors, strict=True):
        allowed = letters == entry.pos
        for lemma in entry.lemmas:
            if (rival := index.entry(spelling(lemma), ids.POS.index(entry.pos))) is not None:
                allowed[index.sense_synsets[index.senses(rival)]] = False
        cosines = (table @ torch.from_numpy(vector)).numpy()
        rows = np.flatnonzero(allowed)
        yield rows[np.argsort(-cosines[rows])[:_NEIGHBOURS]].tolist()
