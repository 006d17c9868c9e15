"""A config's corpora as vectors and rows: encoded on first need, then read from the cache."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from thinc.api import Config, get_torch_default_device

from ..bundle import with_tuples
from ..encoders.checkpoint import EncoderSpec
from ..encoders.encoder import Encoder
from ..heads.rows import Rows
from ..inventory.index import INDEX_FILE, Index
from ..inventory.lexicon import Lexicon
from ..inventory.multiwords import MultiwordFinder
from ..supervision import judged_match_rows, sense_rows, tag_rows, unit_vectors
from .convert import read_docs
from .vectors import Encoded, encoded, open_encoder

DEFINITIONS, SUMMARIES = "definitions", "summaries"  # a doc a synset, in the index's order


class Data:
    def __init__(self, config: Config, corpus: Path, cache: Path) -> None:
        self.config, self.corpus, self.cache = config, corpus, cache
        self.device = str(get_torch_default_device())
        self.index = Index.from_bytes((corpus / INDEX_FILE).read_bytes())
        self.finder = MultiwordFinder(Lexicon(self.index))
        self.encoder = self._open(config["encoder"], config["model"]["precision"])
        self._rows: dict[tuple[str, str], Rows] = {}

    def _open(self, section: dict, precision: str) -> Encoder:
        return open_encoder(EncoderSpec(**with_tuples(section)), precision, self.device)

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256()
        for path in sorted(self.corpus.iterdir()):
            digest.update(path.read_bytes())
        return digest.hexdigest()

    def texts(self, name: str, encoder: Encoder | None = None) -> Iterator[Encoded]:
        """With a sentence `encoder`, each text has one vector."""
        docs = read_docs(self.corpus / f"{name}.spacy")
        return encoded(docs, encoder or self.encoder, self.cache, pooled=encoder is not None)

    def rows(self, head: str, names: Sequence[str]) -> Rows:
        self._rows = {key: rows for key, rows in self._rows.items() if key[0] == head}
        for name in names:
            if (head, name) not in self._rows:
                self._rows[head, name] = self._corpus_rows(head, name)
        parts = [self._rows[head, name] for name in names]
        return type(parts[0]).concatenate(parts)

    def _corpus_rows(self, head: str, name: str) -> Rows:
        lexicon, counted = self.finder.lexicon, name in self.config["prior"]["corpora"]
        prior = float(counted or name in self.config["training"]["senses"]["calibration"])
        builders: dict[str, Callable[..., Rows]] = {
            "tagger": tag_rows,
            "senses": partial(sense_rows, lexicon, prior=prior, counted=counted),
            "judge": partial(judged_match_rows, self.finder),
        }
        texts = self.texts(name)
        parts = [builders[head](words, v, labels) for words, labels, v in texts if labels]
        return type(parts[0]).concatenate(parts)

    @cached_property
    def definition_view(self) -> np.ndarray:
        return np.stack([definition_vector(text) for text in self.texts(DEFINITIONS)])

    @cached_property
    def sentence_encoder(self) -> Encoder:
        return self._open(self.config["synsets"]["sentence_encoder"], "bfloat16")

    @cached_property
    def sentence_view(self) -> np.ndarray:
        return np.concatenate([v for _, _, v in self.texts(SUMMARIES, self.sentence_encoder)])


def definition_vector(definition: Encoded) -> np.ndarray:
    """Halfway between the vector of the lemma and the mean of all the words."""
    words, labels, vectors = definition
    everything = range(len(words))
    units = [labels[0].tokens if labels else everything, everything]
    return unit_vectors(vectors, units).mean(axis=0, dtype=np.float32)
