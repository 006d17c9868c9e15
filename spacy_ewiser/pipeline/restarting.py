"""A model to train on other vectors than those that it was made for."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import torch
from spacy.tokens import Doc
from thinc.api import Model

from ..encoders.checkpoint import pinned
from ..encoders.protocol import EncoderSpec, open_encoder
from ..heads.transfer import for_encoder
from ..util.errors import SettingError
from ..util.validation import Section, validated
from ..wsd.bundle import Bundle
from .docs import select

_SAMPLE_DOCS, _SAMPLE_WORDS = 100, 200  # to standardise the vectors by


class _Initialize(Section):
    encoder: EncoderSpec


def on_layer(bundle: Bundle, tok2vec: Model, docs: Iterable[Doc]) -> Bundle:
    """A layer's vectors change as it learns, so they are not standardised."""
    sample = [doc[:_SAMPLE_WORDS].as_doc() for doc in islice(filter(len, docs), 2)]
    tok2vec.initialize(X=sample)
    width = tok2vec.predict(sample)[0].shape[1]
    return replace(
        bundle, encoder=None, heads=for_encoder(bundle.heads, width), space=None, encoder_files={}
    )


def on_encoder(bundle: Bundle, section: dict[str, Any], docs: Iterable[Doc]) -> Bundle:
    try:
        spec = pinned(validated(_Initialize, {"encoder": section}).encoder)
    except ValueError as error:
        raise SettingError(str(error)) from None
    texts = [select(doc[:_SAMPLE_WORDS].as_doc()).words for doc in islice(docs, _SAMPLE_DOCS)]
    sample = torch.from_numpy(np.concatenate(list(open_encoder(spec).encode(texts))))
    heads = for_encoder(bundle.heads, sample.shape[1])
    if len(sample) >= _SAMPLE_WORDS:  # or the statistics would be noise
        heads.mean[:], heads.deviation[:] = sample.mean(0), sample.std(0) + 1e-6
    return replace(bundle, encoder=spec, heads=heads, space=None, encoder_files={})
