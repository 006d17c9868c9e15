"""Take activations from a spacy-transformers pipe that has the model's own encoder.

That pipe keeps only its last layer, and all layers would cost 50 KB a token. So its `predict`
is wrapped: the wrapper records the layers, pools them at once, and keeps one vector a token
for the doc. Only the pipe that made some activations knows whose they are, so it checks there.
"""

import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch
from spacy.language import Language
from spacy.tokens import Doc
from thinc.api import to_numpy

from ..encoders.checkpoint import fingerprint
from ..encoders.protocol import EncoderSpec
from ..util.ragged import mean_rows

# Beside the docs and not on them, so that nothing is stored with a doc that no component reads.
_vectors: WeakKeyDictionary[Doc, dict[EncoderSpec, np.ndarray]] = WeakKeyDictionary()


def listen(nlp: Language) -> None:
    """Have every transformer pipe serve the later components that have an `encoder_spec`."""
    for _, pipe in nlp.components:
        if type(pipe).__module__.startswith("spacy_transformers.") and hasattr(pipe, "listeners"):
            tap = vars(pipe).get("predict")
            if not isinstance(tap, _Tap) or tap.nlp is not nlp:
                pipe.predict = _Tap(nlp, pipe)  # type: ignore[attr-defined]


def run_again(nlp: Language, doc: Doc) -> None:
    """Have the pipes that serve a component encode a doc once more. The doc stays as it is."""
    for _, pipe in nlp.pipeline:
        if isinstance(tap := getattr(pipe, "predict", None), _Tap) and tap.served():
            tap([doc])


def take_vectors(doc: Doc, spec: EncoderSpec, tokens: list[int]) -> np.ndarray | None:
    """The vectors of `tokens`, if a pipe left some that cover them all."""
    vectors = _vectors.get(doc, {}).pop(spec, None)
    if vectors is None or len(vectors) != len(doc):
        return None
    vectors = vectors[tokens]
    # Zeros: the pipe cut a long span short, or its spans skip part of the doc.
    return vectors if vectors.any(axis=1).all() else None


class _Tap:
    def __init__(self, nlp: Language, pipe: Any) -> None:
        self.nlp, self.pipe = nlp, pipe

    def __call__(self, docs: Iterable[Doc]) -> Any:
        docs = list(docs)
        module, specs = getattr(self.pipe.model, "transformer", None), self.served()
        with _recording(module, {layer for spec in specs for layer in spec.layers}) as states:
            batch = type(self.pipe).predict(self.pipe, docs)
        for spec in specs if states else ():
            spans = torch.stack([states[layer] for layer in spec.layers]).float().sum(0).cpu()
            parts = spans.split([len(data.wordpieces.lengths) for data in batch.doc_data])
            for doc, data, part in zip(docs, batch.doc_data, parts, strict=True):
                pieces, lengths = to_numpy(data.align.dataXd).ravel(), to_numpy(data.align.lengths)
                table = mean_rows(part.flatten(0, 1).numpy(), pieces, lengths)
                _vectors.setdefault(doc, {})[spec] = table
        return batch

    def served(self) -> list[EncoderSpec]:
        module: Any = getattr(self.pipe.model, "transformer", None)
        wanted = () if module is None else self._wanted()
        return [spec for spec in wanted if fingerprint(module, spec.depth) == spec.fingerprint]

    def _wanted(self) -> set[EncoderSpec]:
        """The encoders of the enabled components that come after this pipe."""
        pipes: list[Any] = [pipe for _, pipe in self.nlp.pipeline]
        later = pipes[pipes.index(self.pipe) + 1 :] if self.pipe in pipes else []
        specs = (pipe.encoder_spec for pipe in later if hasattr(type(pipe), "encoder_spec"))
        return set(filter(None, specs))


@contextmanager
def _recording(module: Any, layers: set[int]) -> Iterator[dict[int, torch.Tensor]]:
    """The output of some layers, in this thread.

    `output_hidden_states` would leave hooks on the module that stop it from pickling.
    """
    states: dict[int, torch.Tensor] = {}
    thread = threading.get_ident()

    def record(layer: int, _block: Any, _inputs: Any, output: Any) -> None:
        if threading.get_ident() == thread:
            states[layer] = (output[0] if isinstance(output, tuple) else output).detach()

    with ExitStack() as hooks:
        for layer in layers:
            blocks = next(m for m in module.modules() if isinstance(m, torch.nn.ModuleList))
            block = blocks[layer - 1] if layer else module.embeddings
            hooks.enter_context(block.register_forward_hook(partial(record, layer)))
        yield states
