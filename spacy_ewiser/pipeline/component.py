"""The `ewiser` pipe."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import srsly
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc, Token
from spacy.training import Example, validate_examples
from thinc.api import Model, Optimizer, set_dropout_rate

from ..bundle import Bundle, shipped_model, wrong_language
from ..encoders.checkpoint import EncoderSpec
from ..errors import ModelError
from ..explanation import Explanation, explain_unit
from ..reading import Reading
from ..settings import Settings
from ..threads import one_torch_thread
from ..words import pack
from . import records, upstream
from .docs import on_tokens, on_words, reference_labels, select
from .model import Passage, Runtime, install

_PASSAGE_WORDS = 2000  # a long doc is read a passage at a time, which bounds the memory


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
        if source is None:
            shipped_model(nlp.lang or "")
        upstream.listen(nlp)

    @property
    def runtime(self) -> Runtime:
        if self.model.attrs["runtime"] is None:
            with one_torch_thread():  # also a lock, so that only one thread loads
                if self.model.attrs["runtime"] is None:
                    folder = self.source or shipped_model(self.nlp.lang or "")
                    self._install(Bundle.load(Path(folder).expanduser()))
        return self.model.attrs["runtime"]

    @property
    def encoder_spec(self) -> EncoderSpec:
        return self.runtime.bundle.encoder

    def _install(self, bundle: Bundle) -> None:
        if self.nlp.lang not in bundle.languages:
            raise wrong_language(self.nlp.lang or "", bundle.languages)
        install(self.model, bundle, self.encoder, self.settings)

    def predict(self, docs: Iterable[Doc]) -> list[list[Reading]]:
        """For each doc, readings that cover each of its tokens once."""
        upstream.listen(self.nlp)
        parts = [self._passages(doc) for doc in docs]
        output = self.model.predict([passage for passages, _ in parts for passage in passages])
        by_passage = iter(output.readings)
        for passages, readings in parts:
            for passage in passages:
                readings += on_tokens(next(by_passage), passage.positions)
        return [readings for _, readings in parts]

    def set_annotations(self, docs: Iterable[Doc], scores: Sequence[list[Reading]]) -> None:
        for doc, readings in zip(docs, scores, strict=True):
            records.write(doc, readings)

    def _passages(self, doc: Doc) -> tuple[list[Passage], list[Reading]]:
        """A doc's passages, and the readings of the tokens that are in none."""
        words, positions, left_out = select(doc)
        vectors = upstream.take_vectors(doc, self.encoder_spec, positions)
        settings = self.settings
        if settings.trust_tags is None and (words.tags or words.lemmas):
            settings = replace(settings, trust_tags=not self._tags_are_guesses(doc))
        passages = [
            Passage(
                words.cut(a, b),
                positions[a:b],
                settings,
                vectors if vectors is None else vectors[a:b],
            )
            for a, b in pack(words.sentence_ends, _PASSAGE_WORDS)
        ]
        return passages, [Reading((token,), reason=why) for token, why in left_out.items()]

    def _tags_are_guesses(self, doc: Doc) -> bool:
        """Whether the doc's tags and lemmas come from a pipe, and are not the user's own."""
        if doc.tensor.size and doc.has_annotation("TAG"):  # a tagger, maybe of another pipeline
            return True
        names = self.nlp.pipe_names
        earlier = names[: names.index(self.name)] if self.name in names else names
        assigned = {field for name in earlier for field in self.nlp.get_pipe_meta(name).assigns}
        fields = ("TAG", "POS", "LEMMA")
        return any(f"token.{f.lower()}" in assigned and doc.has_annotation(f) for f in fields)

    def explain(self, token: Token) -> Explanation:
        """Read the token's passage again, and show how each of its candidates scored."""
        passages, left_out = self._passages(token.doc)
        for passage, vectors in self.runtime.encoded(
            [p for p in passages if token.i in p.positions]
        ):
            disambiguator, word = self.runtime.disambiguator, passage.positions.index(token.i)
            with one_torch_thread():
                scores = disambiguator.score(passage.words, vectors, passage.settings)
                readings = disambiguator.readings(scores, passage.settings)
                reading = next(reading for reading in readings if word in reading.tokens)
                candidates = []
                if reading.tokens in scores.units:
                    unit, head = scores.units.index(reading.tokens), disambiguator.heads.senses
                    candidates = explain_unit(head, scores, unit, passage.settings.prior)
            return Explanation(passage.words.text(reading.tokens), candidates, reading.reason)
        reason = next(reading.reason for reading in left_out if token.i in reading.tokens)
        return Explanation(token.text, [], reason)

    def initialize(
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None
    ) -> None:
        """Load `source`. Training goes on from its weights, so `nlp.initialize` loses nothing."""
        self.nlp = nlp or self.nlp
        upstream.listen(self.nlp)
        _ = self.runtime

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        """Train the heads on the references' labels. The encoder and `O` stay as they are."""
        examples = list(examples)
        validate_examples(examples, "Ewiser.update")
        losses = {} if losses is None else losses
        passages = []
        for example in examples:
            labels = reference_labels(example)
            for passage in self._passages(example.predicted)[0]:
                if own := on_words(labels, passage.positions):
                    passages.append(passage._replace(labels=own))
        set_dropout_rate(self.model, drop)
        output, backprop = self.model.begin_update(passages)
        backprop(1.0)
        if sgd:
            self.finish_update(sgd)
        losses[self.name] = losses.get(self.name, 0.0) + output.loss
        return losses

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return srsly.msgpack_dumps(self.runtime.bundle.to_files())

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> "Ewiser":
        try:
            files: Any = dict(srsly.msgpack_loads(bytes_data))
        except (ValueError, TypeError) as error:
            raise ModelError("The model's bytes are cut off or damaged. Save it again.") from error
        with one_torch_thread():
            self._install(Bundle.from_files(files.__getitem__, "the given bytes"))
        return self

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        self.runtime.bundle.save(Path(path))

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "Ewiser":
        with one_torch_thread():
            self._install(Bundle.load(Path(path)))
        return self
