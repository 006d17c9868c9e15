"""The `encode` and `fit` steps: from converted corpora to a bundle, by a config's recipe."""

import hashlib
import json
import shutil
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import cast

import numpy as np
import torch
from thinc.api import Config, get_torch_default_device

from ..bundle import Bundle, with_tuples
from ..embeddings.views import join_views
from ..encoders.checkpoint import EncoderSpec
from ..encoders.encoder import Encoder
from ..files import write_bytes
from ..heads.heads import Heads, HeadSpec
from ..heads.rows import RIGHT, Rows, SenseRows
from ..heads.structured import quantise
from ..inventory.index import INDEX_FILE, Index
from ..inventory.lexicon import Lexicon
from ..inventory.multiwords import MultiwordFinder
from ..supervision import judged_match_rows, sense_rows, tag_rows, unit_vectors
from .loop import Schedule, calibrate, train_head
from .silver import label_definitions
from .vectors import Encoded, encoded, open_encoder

_HEADS = ("tagger", "senses", "judge")  # in this order, since each needs those before it
_DEFINITIONS, _SUMMARIES = "definitions", "summaries"  # a doc a synset, in the index's order
_SILVER = "silver-definitions"  # not a file: its labels are made while training


class _Data:
    """A config's corpora, encoded on first need and then read from the cache."""

    def __init__(self, config: Path, corpus: Path, cache: Path) -> None:
        self.config, self.corpus, self.cache = Config().from_disk(config), corpus, cache
        self.device = str(get_torch_default_device())
        self.index = Index.from_bytes((corpus / INDEX_FILE).read_bytes())
        self.finder = MultiwordFinder(Lexicon(self.index))
        # int8, so that the heads learn from the vectors that they will get.
        self.encoder = self._open(self.config["encoder"], "int8")

    def _open(self, section: dict, precision: str) -> Encoder:
        return open_encoder(EncoderSpec(**with_tuples(section)), precision, self.device)

    def texts(self, name: str) -> Iterator[Encoded]:
        return encoded(self.corpus / f"{name}.spacy", self.encoder, self.cache)

    def rows(self, head: str, names: list[str], heads: Heads | None = None) -> Rows:
        """`heads` has the tagger, which making the silver labels needs."""
        lexicon, parts = self.finder.lexicon, []
        for name in names:
            counted = name in self.config["prior"]["corpora"]
            prior = float(counted or name in self.config["training"]["senses"]["calibration"])
            builders: dict[str, Callable[..., Rows]] = {
                "tagger": tag_rows,
                "senses": partial(sense_rows, lexicon, prior=prior, counted=counted),
                "judge": partial(judged_match_rows, self.finder),
            }
            if heads and name == _SILVER:
                texts = label_definitions(
                    self.texts(_DEFINITIONS), heads, lexicon, self.sentence_view
                )
            else:
                texts = self.texts(name)
            parts += [builders[head](words, v, labels) for words, labels, v in texts if labels]
        return type(parts[0]).concatenate(parts)

    def definition_view(self) -> np.ndarray:
        """For each synset, halfway between its lemma's vector and the mean of its definition."""
        rows = []
        for words, labels, vectors in self.texts(_DEFINITIONS):
            everything = range(len(words))
            units = [labels[0].tokens if labels else everything, everything]
            rows.append(unit_vectors(vectors, units).mean(axis=0, dtype=np.float32))
        return np.stack(rows)

    @cached_property
    def sentence_view(self) -> np.ndarray:
        encoder = self._open(self.config["synsets"]["sentence_encoder"], "bfloat16")
        texts = encoded(self.corpus / f"{_SUMMARIES}.spacy", encoder, self.cache, pooled=True)
        return np.concatenate([vector for _, _, vector in texts])


def encode(config: Path, corpus: Path, cache: Path, done: Path) -> None:
    """`done` stands for the cache as the step's output, since spaCy checksums outputs."""
    data = _Data(config, corpus, cache)
    stages = data.config["training"].values()
    names = {name for stage in stages for name in (*stage["corpora"], *stage["calibration"])}
    files = sorted(names - {_SILVER} | {_DEFINITIONS})
    counts = {name: sum(1 for _ in data.texts(name)) for name in files}
    counts[_SUMMARIES] = len(data.sentence_view)
    write_bytes(done, json.dumps(counts, indent=2).encode())


def fit(config: Path, corpus: Path, cache: Path, model: Path) -> None:
    data = _Data(config, corpus, cache)
    recipe = hashlib.sha256()
    for path in (config, *sorted(corpus.iterdir())):
        recipe.update(path.read_bytes())
    checkpoints = cache / f"checkpoints-{recipe.hexdigest()[:12]}"
    torch.manual_seed(data.config["model"]["seed"])
    heads = _initial_heads(data)
    for name in _HEADS:
        stage = dict(data.config["training"][name])
        rows, held_out = (data.rows(name, stage.pop(k), heads) for k in ("corpora", "calibration"))
        train_head(heads, getattr(heads, name), rows, Schedule(**stage), checkpoints / f"{name}.pt")
        if name == "senses":
            heads.senses.order_weight.fill_(data.config["prior"]["order_weight"])
            heads.senses.count_prior.data *= data.config["prior"]["count_weight"]
        loss, accuracy = calibrate(heads, held_out)
        print(f"{name}: {len(rows):,} rows; held out, loss {loss:.3f} and accuracy {accuracy:.1%}")
        del rows
    Bundle(tuple(data.config["model"]["languages"]), data.encoder.spec, heads).save(model)
    shutil.rmtree(checkpoints)


def _initial_heads(data: _Data) -> Heads:
    """Untrained, with `O` and with the statistics of the prior's corpora."""
    rows = cast(SenseRows, data.rows("senses", data.config["prior"]["corpora"]))
    sample, candidates = rows.vectors, rows.candidates.data
    mean, deviation = sample.mean(0, dtype=np.float32), sample.std(0, dtype=np.float32) + 1e-6
    settings = data.config["synsets"]
    views = [data.definition_view() / deviation, data.sentence_view]
    vectors = join_views(views, [settings["definition_weight"], 1.0], settings["width"])
    spec = HeadSpec(width=len(mean), **with_tuples(data.config["heads"]))
    heads = Heads(spec, data.index, *quantise(vectors))
    heads.mean[:], heads.deviation[:] = torch.from_numpy(mean), torch.from_numpy(deviation)
    counts = np.bincount(candidates[:, 0], candidates[:, RIGHT], len(heads.senses.counts))
    heads.senses.counts[:] = torch.from_numpy(counts)
    return heads.to(data.device)
