"""Take activations from a spacy-transformers pipe that has the model's own encoder.

That pipe keeps only its last layer, and all layers would cost 50 KB a token. So its `predict`
is wrapped: the wrapper asks for the layers, pools them at once, and leaves one vector a token
on the doc. Only the pipe that made some activations knows whose they are, so it checks there.
"""

import threading
from collections.abc import Iterable
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from thinc.api import to_numpy

from ..encoders.checkpoint import EncoderSpec, fingerprint
from ..ragged import mean_rows


def _key(spec: EncoderSpec) -> str:
    return f"ewiser vectors {spec.fingerprint} {spec.layers}"


def listen(nlp: Language) -> None:
    """Have every transformer pipe serve the later components that have an `encoder_spec`."""
    for _, pipe in nlp.components:
        if type(pipe).__module__.startswith("spacy_transformers.") and hasattr(pipe, "listeners"):
            tap = vars(pipe).get("predict")
            if not isinstance(tap, _Tap) or tap.nlp is not nlp:
                pipe.predict = _Tap(nlp, pipe)  # type: ignore[attr-defined]


def take_vectors(doc: Doc, spec: EncoderSpec, tokens: list[int]) -> np.ndarray | None:
    """The vectors of `tokens`, if a pipe left some that cover them all."""
    vectors = doc.user_data.pop(_key(spec), None)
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
        module: Any = getattr(self.pipe.model, "transformer", None)
        specs = [
            spec
            for spec in self._wanted()
            if module is not None and fingerprint(module, spec.depth) == spec.fingerprint
        ]
        if specs and _ask_for_layers not in module._forward_pre_hooks.values():
            module.register_forward_pre_hook(_ask_for_layers, with_kwargs=True)
        _asking.layers = bool(specs)
        try:
            batch = type(self.pipe).predict(self.pipe, docs)
        finally:
            _asking.layers = False
        for doc, data in zip(docs, batch.doc_data, strict=True) if specs else ():
            if "hidden_states" in data.model_output:
                for spec in specs:
                    doc.user_data[_key(spec)] = _pool(data, spec)
                if not module.config.output_hidden_states:
                    kept = {k: v for k, v in data.model_output.items() if k != "hidden_states"}
                    data.model_output = type(data.model_output)(kept)
        return batch

    def _wanted(self) -> set[EncoderSpec]:
        """The encoders of the enabled components that come after this pipe."""
        pipes: list[Any] = [pipe for _, pipe in self.nlp.pipeline]
        later = pipes[pipes.index(self.pipe) + 1 :] if self.pipe in pipes else []
        return {pipe.encoder_spec for pipe in later if hasattr(type(pipe), "encoder_spec")}


_asking = threading.local()


def _ask_for_layers(module: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    """A hook, because a change to the module's config would be saved and would reach training."""
    if getattr(_asking, "layers", False):
        return args, kwargs | {"output_hidden_states": True}
    return None


def _pool(data: Any, spec: EncoderSpec) -> np.ndarray:
    states = data.model_output["hidden_states"]
    table = to_numpy(sum(states[layer] for layer in spec.layers))
    pieces, lengths = to_numpy(data.align.dataXd).ravel(), to_numpy(data.align.lengths)
    return mean_rows(table.reshape(-1, table.shape[-1]), pieces, lengths)
