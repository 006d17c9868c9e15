"""The component's thinc model: an encoder and a bundle's heads, over passages of words."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from multiprocessing.context import get_spawning_popen
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from thinc.api import Model, PyTorchShim, get_torch_default_device

from ..encoders.protocol import Encoder
from ..text.words import Words
from ..util.errors import ModelError, SettingError
from ..util.torch_state import own_state
from ..wsd.batch import EncodedPassage
from ..wsd.bundle import Bundle
from ..wsd.hints import Hint
from ..wsd.labelled_rows import ROW_BUILDERS
from ..wsd.manifest import MANIFEST_FILE
from ..wsd.reading import Reading
from ..wsd.scorer import Scorer
from ..wsd.settings import Settings


class Passage(NamedTuple):
    """A run of a doc's sentences. `vectors` are there if another pipe has encoded it."""

    words: Words
    positions: list[int]  # each word's token
    is_given: bool  # whether its tags and lemmas are binding
    vectors: np.ndarray | torch.Tensor | None = None  # a tensor, to train what made them
    labels: Sequence[Reading] = ()  # to train on, or to keep
    hint: Hint | None = None


class Result(NamedTuple):
    readings: list[list[Reading]]  # by passage, when predicting
    loss: float  # against the passages' labels, when training


class Address(NamedTuple):
    """Where a model was read from, and what the folder held then."""

    folder: Path
    manifest: bytes

    @classmethod
    def of(cls, folder: Path) -> Address:
        file = folder / MANIFEST_FILE
        return cls(folder.resolve(), file.read_bytes() if file.exists() else b"")

    @property
    def is_current(self) -> bool:
        return Address.of(self.folder) == self


@dataclass
class Runtime:
    bundle: Bundle
    scorer: Scorer
    encoder: Encoder | None  # None if the model has a `tok2vec`
    settings: Settings
    address: Address | None  # None once the weights are not the folder's
    updates: int = 0
    last_hints: dict[str, Hint] = field(
        default_factory=dict
    )  # by text; the next docs may share them

    def with_vectors(self, passages: Sequence[Passage]) -> Iterator[EncodedPassage]:
        lacking = (p.words for p in passages if p.vectors is None)
        own = self.encoder.encode(lacking) if self.encoder else iter(())
        for passage in passages:
            vectors: Any = next(own) if passage.vectors is None else passage.vectors
            yield EncodedPassage(
                passage.words, vectors, passage.is_given, passage.labels, passage.hint
            )

    def hints(self, texts: Sequence[Words]) -> list[Hint]:
        if self.encoder is None:
            raise SettingError("A context needs the model's own encoder, and this has a `tok2vec`.")
        pairs = zip(texts, self.encoder.encode(texts), strict=True)
        return [self.scorer.hint(EncodedPassage(*pair)) for pair in pairs]


class _SenseModel(Model):
    """It pickles as its files. A worker process gets only their address, if they have one."""

    def __reduce__(self) -> tuple:
        runtime: Runtime | None = self.attrs["runtime"]
        if runtime is None:
            return build_model, tuple(self.layers)
        bundle, address = runtime.bundle, runtime.address
        by_address = get_spawning_popen() and address and address.is_current
        lexicon = {name: getattr(bundle, name) for name in ("languages", "lemmas", "credits")}
        stored = (address, lexicon) if by_address else bundle.to_files()
        encoder = runtime.encoder.spec.name if runtime.encoder else None
        return build_model, tuple(self.layers), (stored, encoder, runtime.settings)

    def __setstate__(self, state: tuple) -> None:
        stored, encoder, settings = state
        with own_state():
            if isinstance(stored, dict):
                install(
                    self, Bundle.from_files(stored.__getitem__, "the pickle"), encoder, settings
                )
                return
            address, lexicon = stored
            bundle = replace(Bundle.load(address.folder), **lexicon)
            if not address.is_current:
                raise ModelError(f"The model in {address.folder} changed while it was in use.")
            install(self, bundle, encoder, settings, address)


def build_model(tok2vec: Model | None = None) -> Model[Sequence[Passage], Result]:
    """Empty until `install` gives it weights, so that `spacy.load` reads them only once.

    `tok2vec` is any spaCy layer from docs to token vectors, in place of the model's own encoder.
    """
    layers = {"tok2vec": tok2vec} if tok2vec else {}
    attrs = {"runtime": None, "dropout_rate": 0.0}
    return _SenseModel("ewiser", _forward, attrs=attrs, layers=[*layers.values()], refs={**layers})


def install(
    model: Model,
    bundle: Bundle,
    encoder: str | None,
    settings: Settings,
    address: Address | None = None,
) -> None:
    device = get_torch_default_device()
    own = None
    if not model.layers:
        options = {"precision": settings.precision, "threads": settings.threads}
        own = bundle.open_encoder(encoder, device=str(device), **options)
    model.shims[:] = [PyTorchShim(bundle.heads, device=device)]
    bundle.heads.to(device)
    model.attrs["runtime"] = Runtime(bundle, bundle.scorer(settings.top_k), own, settings, address)


def _forward(model: Model, passages: Sequence[Passage], is_train: bool) -> tuple[Result, Callable]:
    runtime: Runtime = model.attrs["runtime"]
    if is_train:
        loss = _loss(runtime, passages, model.attrs["dropout_rate"])
        return Result([], loss.item()), lambda scale: (scale * loss).backward()
    # By length, so that short ones share calls, and each is ready while the next are encoded.
    order = sorted(range(len(passages)), key=lambda number: -len(passages[number].words))
    encoded = runtime.with_vectors([passages[number] for number in order])
    readings = dict(zip(order, runtime.scorer.read(encoded, runtime.settings), strict=True))
    return Result([readings[number] for number in range(len(order))], 0.0), lambda _: None


def _loss(runtime: Runtime, passages: Sequence[Passage], drop: float) -> torch.Tensor:
    if runtime.settings.top_k:
        raise SettingError("Training needs candidates. Leave `top_k` out.")
    scorer, tables = runtime.scorer, []
    for passage, (words, vectors, *_) in zip(passages, runtime.with_vectors(passages), strict=True):
        tuned = passage.vectors if isinstance(passage.vectors, torch.Tensor) else None
        basis = vectors if tuned is None else np.eye(len(words), dtype=np.float32)
        kinds = (
            build(scorer.inventory, words, basis, passage.labels) for build in ROW_BUILDERS.values()
        )
        tables.append([rows if tuned is None else rows.over(tuned) for rows in kinds])
    joined = (type(parts[0]).concatenate(parts) for parts in zip(*tables, strict=True))
    losses = (scorer.heads.loss(rows, drop) for rows in joined if len(rows))
    return sum(losses, torch.zeros((), dtype=torch.float32, requires_grad=True))
