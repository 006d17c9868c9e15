"""The `ewiser` pipe."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import srsly
import torch
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc, Token
from spacy.training import Example, validate_examples
from thinc.api import Model, Optimizer, set_dropout_rate, to_numpy, torch2xp, xp2torch

from ..encoders.protocol import EncoderSpec
from ..inventory.multilingual.omw import lemmas_of
from ..text.languages import ENGLISH
from ..util.errors import ModelError, SettingError
from ..util.files import write_together
from ..util.torch_state import own_randomness, own_state
from ..wsd.bundle import Bundle
from ..wsd.explanation import Explanation, explain
from ..wsd.manifest import MANIFEST_FILE, check_replaceable, model_folder
from ..wsd.reading import Reading
from ..wsd.settings import Settings
from . import records, restarting, upstream
from .docs import reference_labels, select
from .metrics import label_loss
from .model import Address, Runtime, install
from .passages import Prepared, hints_of, prepare, tags_are_guesses
from .spans import context_of
from .tokenising import split_as_if_composed

_TOK2VEC_FILE = "tok2vec"
_loading = threading.RLock()


class Ewiser(TrainablePipe):
    """Gives each word its WordNet sense. The model in `source` is read on first use."""

    def __init__(
        self,
        nlp: Language,
        model: Model,
        name: str,
        source: str | None,
        encoder: str | None,
        settings: Settings,
        scorer: Callable | None,
    ) -> None:
        super().__init__(nlp.vocab, model, name)
        self.nlp, self.source, self.encoder = nlp, source, encoder
        self.settings, self.scorer = settings, scorer
        if settings.lexicon_files and nlp.lang == ENGLISH:
            raise SettingError(
                "`lexicon` is for other languages than English. Give the language, as in "
                "spacy.blank('es') or --lang es. To add English words, use `ewiser add-senses`."
            )
        upstream.listen(split_as_if_composed(nlp))

    @property
    def runtime(self) -> Runtime:
        if self.model.attrs["runtime"] is None:
            with _loading, own_state():
                if self.model.attrs["runtime"] is None:
                    folder = model_folder(self.source, self.nlp.lang or "")
                    address, bundle = Address.of(folder), Bundle.load(folder)
                    self._install(bundle, address, self.settings.lexicon_files)
        return self.model.attrs["runtime"]

    @property
    def encoder_spec(self) -> EncoderSpec | None:
        return None if self.tok2vec else self.runtime.bundle.encoder

    @property
    def tok2vec(self) -> Model | None:
        return self.model.layers[0] if self.model.layers else None

    def _install(
        self, bundle: Bundle, address: Address | None = None, lexicon_files: Sequence[str] = ()
    ) -> None:
        """A bundle keeps the lexicon that it is given, so a saved pipeline needs no files."""
        language, synsets = self.nlp.lang or "", bundle.heads.senses.index
        bundle.check_language(language)
        lacks_lexicon = language != ENGLISH and not (bundle.lemmas or self.settings.top_k)
        if lexicon_files or lacks_lexicon:
            lemmas, credits = lemmas_of(language, self.settings.lexicon_files, synsets.synset_rows)
            bundle = replace(bundle, languages=(language,), lemmas=lemmas, credits=credits)
        install(self.model, bundle, self.encoder, self.settings, address)

    def predict(self, docs: Iterable[Doc]) -> list[list[Reading]]:
        """For each doc, readings that cover each of its tokens once."""
        upstream.listen(self.nlp)
        parts = self._prepared(list(docs))
        found = iter(self.model.predict([p for part in parts for p in part.passages]).readings)
        return [part.readings([next(found) for _ in part.passages]) for part in parts]

    def _prepared(self, docs: list[Doc]) -> list[Prepared]:
        runtime, settings, parts = self.runtime, self.settings, []
        hints = hints_of(self.nlp, runtime, [context_of(doc, settings.context) for doc in docs])
        for doc, vectors, hint in zip(docs, self._token_vectors(docs), hints, strict=True):
            stored = records.read_all(doc) if doc.user_data and not settings.overwrite else ()
            labels = [reading for reading in stored if reading.is_label]
            parts.append(prepare(doc, runtime, vectors, self._is_given(doc), labels, hint))
        return parts

    def _is_given(self, doc: Doc) -> bool:
        trust = self.settings.trust_tags
        return not tags_are_guesses(self.nlp, self.name, doc) if trust is None else trust

    def set_annotations(self, docs: Iterable[Doc], scores: Sequence[list[Reading]]) -> None:
        runtime = self.runtime
        for doc, readings in zip(docs, scores, strict=True):
            records.replace_all(doc, readings, runtime.scorer.index.added, runtime.bundle.inventory)

    def _token_vectors(self, docs: list[Doc]) -> list[Any]:
        """For each doc, what the `tok2vec` layer makes of it; None if there is no such layer."""
        if self.tok2vec and self.runtime.bundle.encoder:
            raise SettingError(
                "Its `tok2vec` is not trained. Use `spacy train` or `nlp.initialize`."
            )
        if self.tok2vec is None or not any(map(len, docs)):
            return [None] * len(docs)
        tables = list(map(to_numpy, self.tok2vec.predict(docs)))
        if any(not t.any() and select(doc).positions for doc, t in zip(docs, tables, strict=True)):
            raise SettingError(f"{self.name} listens to a pipe that has not run. Enable that pipe.")
        return tables

    def explain(self, token: Token) -> Explanation:
        """Read the token's passage again, and show how each of its candidates scored."""
        upstream.listen(self.nlp)
        upstream.run_again(self.nlp, token.doc)
        ((passages, left_out, _),) = self._prepared([token.doc])
        for passage in (passage for passage in passages if token.i in passage.positions):
            (encoded,) = self.runtime.with_vectors([passage])
            word = passage.positions.index(token.i)
            return explain(self.runtime.scorer, encoded, word, self.settings)
        reason = next(reading.reason for reading in left_out if token.i in reading.tokens)
        return Explanation(token.text, [], reason)

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        encoder: dict[str, Any] | None = None,
    ) -> None:
        """Load `source`. Training goes on from its weights, so `nlp.initialize` loses nothing.

        For another `encoder`, or for a `tok2vec`, the networks start afresh.
        """
        self.nlp = split_as_if_composed(nlp or self.nlp)
        upstream.listen(self.nlp)
        bundle, docs = self.runtime.bundle, (example.predicted for example in get_examples())
        if self.tok2vec and encoder:
            raise SettingError(f"Give {self.name} a `tok2vec` or an `encoder`, not both.")
        with self._training():
            if self.tok2vec:
                self._install(restarting.on_layer(bundle, self.tok2vec, docs))
            elif encoder:
                self._install(restarting.on_encoder(bundle, encoder, docs))

    @contextmanager
    def _training(self) -> Iterator[None]:
        """Random numbers follow the host's seed, and are not drawn from its generator."""
        self.runtime.updates += 1
        seed = (torch.initial_seed() * 1_000_003 + self.runtime.updates) % 2**63
        with own_state(pool=True), own_randomness(seed):
            yield

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        """Train the heads on the references' labels. `O` and our own encoder stay as they are."""
        examples = list(examples)
        validate_examples(examples, "Ewiser.update")
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        if any(len(example.predicted) for example in examples):
            set_dropout_rate(self.model, drop)
            self.runtime.address, self.runtime.last_hints = None, {}
            with self._training():
                losses[self.name] += self._backpropagate(examples)
                if sgd:
                    self.finish_update(sgd)
        return losses

    def get_loss(
        self, examples: Iterable[Example], scores: Sequence[list[Reading]]
    ) -> tuple[float, list[list[np.ndarray]]]:
        """Of what `predict` gave: the labels' mean negative log probability, and for each reading
        the gradient on its probabilities. `update` also trains the tagger and the judge.
        """
        examples = list(examples)
        validate_examples(examples, "Ewiser.get_loss")
        return label_loss(examples, scores)

    def _backpropagate(self, examples: list[Example]) -> float:
        docs = [example.predicted for example in examples]
        tables: list[Any] = [None] * len(docs)
        if self.tok2vec:
            arrays, backprop_tok2vec = self.tok2vec.begin_update(docs)
            tables = [xp2torch(array, requires_grad=True) for array in arrays]
        passages = []
        for example, table in zip(examples, tables, strict=True):
            doc, labels = example.predicted, reference_labels(example)
            prepared = prepare(doc, self.runtime, table, self._is_given(doc), labels)
            passages += [passage for passage in prepared.passages if passage.labels]
        output, backprop = self.model.begin_update(passages)
        backprop(1.0)
        if self.tok2vec:
            gradients = (torch.zeros_like(t) if t.grad is None else t.grad for t in tables)
            backprop_tok2vec(list(map(torch2xp, gradients)))
        return output.loss

    def _files(self) -> dict[str, bytes]:
        layer = {_TOK2VEC_FILE: self.tok2vec.to_bytes()} if self.tok2vec else {}
        return self.runtime.bundle.to_files() | layer

    def _restore(
        self, bundle: Bundle, read: Callable[[str], bytes], address: Address | None = None
    ) -> Ewiser:
        self._install(bundle, address)
        if self.tok2vec:
            self.tok2vec.from_bytes(read(_TOK2VEC_FILE))
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return srsly.msgpack_dumps(self._files())

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> Ewiser:
        try:
            files: Any = dict(srsly.msgpack_loads(bytes_data))
        except (ValueError, TypeError) as error:
            raise ModelError("The model's bytes are cut off or damaged. Save it again.") from error
        with own_state():
            bundle = Bundle.from_files(files.__getitem__, "the given bytes")
            return self._restore(bundle, files.__getitem__)

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        if Path(path, MANIFEST_FILE).exists():
            check_replaceable(Path(path))
        write_together(Path(path), self._files())

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Ewiser:
        with own_state():
            address, bundle = Address.of(Path(path)), Bundle.load(Path(path))
            return self._restore(bundle, lambda name: Path(path, name).read_bytes(), address)
