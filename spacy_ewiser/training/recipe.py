"""A config of configs/, checked before any work starts."""

from collections.abc import Mapping
from configparser import Error as ConfigError
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, model_validator
from thinc.api import Config, ConfigValidationError

from ..encoders.protocol import EncoderSpec
from ..heads.heads import HeadSpec
from ..heads.lmms.lasso import TOLERANCE
from ..inventory.index import WORDNET
from ..util.errors import SettingError
from ..util.validation import Section, validated
from ..wsd.thresholds import Thresholds

Part = Literal["network", "prior", "embeddings", "edges", "biases"]
View = Literal["definition", "sentence", "centroid", "lexname", "frames"]


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch_size: int  # in rows; with `chunk_tokens`, in tokens
    rate: float
    prior_rate: float  # a bias that few rows touch needs larger steps than a weight
    dropout: float
    weight_decay: float
    parts: tuple[Part, ...] = ("network", "prior")
    decay: bool = True  # warm up, then fall linearly to zero
    chunk_tokens: int = 0  # shuffle runs of text of this length, not rows
    keep_best: bool = False  # the epoch with the best accuracy on held-out rows, not the last


@dataclass(frozen=True)
class Stage(Schedule):
    calibration: tuple[str, ...] = field(kw_only=True)
    corpora: tuple[str, ...] = ()  # of `thaw`, those of `senses` by default


class Stages(Section):
    """In the order in which they run, since each needs those before it."""

    tagger: Stage
    senses: Stage
    thaw: Stage | None = None  # the sense head once more
    judge: Stage


class Model(Section):
    languages: tuple[str, ...]
    seed: int
    precision: Literal["int8", "float32", "bfloat16"]
    inventory: str = WORDNET
    cached_layers: tuple[int, ...] = ()
    standardise: bool = True
    carry_encoder: bool = False  # put the encoder's files in the model's folder


class Synsets(Section):
    source: Literal["views", "model", "files", "random", "centroids", "codes"]
    width: int = 512
    bits: Literal[4, 8] = 8
    corpora: tuple[str, ...] = ()  # the prior's by default
    views: dict[View, float] = {}
    sentence_encoder: EncoderSpec | None = None
    model: str = "en"
    files: tuple[Path, ...] = ()
    key_map: Path | None = None
    penalty: float = 0.05
    tolerance: float = TOLERANCE
    normalised: bool = True


class Prior(Section):
    corpora: tuple[str, ...]
    count_weight: float
    seen_weight: float
    order_weight: float


class Recipe(Section):
    model: Model
    encoder: EncoderSpec
    # Their width is the encoder's, which is known once it has run.
    heads: Annotated[HeadSpec, BeforeValidator(lambda section: {**section, "width": 0})]
    thresholds: Thresholds = Thresholds()
    synsets: Synsets
    prior: Prior
    training: Stages

    @classmethod
    def read(cls, path: Path, changes: Mapping[str, Any] | None = None) -> Recipe:
        """`changes` are by dotted key, as on spaCy's command line."""
        try:
            return validated(cls, Config().from_disk(path, overrides=dict(changes or {})))
        except (ValueError, ConfigError, ConfigValidationError) as error:
            raise SettingError(f"{path}: {' '.join(str(error).split())}") from None

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        synsets, cached = self.synsets, self.model.cached_layers
        faults = {
            "the network slmms and the synset source codes go together": (synsets.source == "codes")
            != (self.heads.network == "slmms"),
            "`synsets.views` must weigh some view": synsets.source == "views" and not self.views,
            "the view `sentence` needs `synsets.sentence_encoder`": "sentence" in self.views
            and not synsets.sentence_encoder,
            "`model.cached_layers` lacks some of `encoder.layers`": cached
            and not set(self.encoder.layers) <= set(cached),
        }
        if fault := next(filter(faults.get, faults), None):
            raise ValueError(fault)
        return self

    @property
    def views(self) -> dict[str, float]:
        """Those that make `O`, with their weights."""
        is_used = self.synsets.source == "views"
        return {name: weight for name, weight in self.synsets.views.items() if weight and is_used}

    @property
    def stages(self) -> dict[str, Stage]:
        """Those that run. The sense head is calibrated even if it is not trained."""
        return {name: s for name, s in self.training if s and (s.epochs or name == "senses")}

    def corpora_of(self, stage: Stage) -> tuple[str, ...]:
        return stage.corpora or self.training.senses.corpora
