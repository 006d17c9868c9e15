"""The names that spaCy's configs use. spaCy finds this module by its entry point."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from spacy.language import Language
from spacy.util import registry
from thinc.api import Model

from .inventory.ids import UNIVERSAL_POS
from .pipeline import extensions, spans
from .pipeline.component import Ewiser
from .pipeline.metrics import score_examples
from .pipeline.model import build_model
from .util.errors import SettingError
from .wsd.settings import Settings

extensions.register()
spans.register()
registry.architectures.register("spacy-ewiser.Ewiser.v1", func=build_model)


@registry.scorers.register("spacy-ewiser.sense_scorer.v1")
def make_scorer() -> Callable:
    return score_examples


# The settings are typed `Any` so that `Settings` sees them as given, not coerced.
@Language.factory(
    "ewiser",
    assigns=[f"token._.{name}" for name in extensions.NAMES],
    default_config={
        "source": None,
        "encoder": None,
        **asdict(Settings(pos=list(UNIVERSAL_POS))),
        "model": {"@architectures": "spacy-ewiser.Ewiser.v1"},
        "scorer": {"@scorers": "spacy-ewiser.sense_scorer.v1"},
    },
    default_score_weights={"sense_f": 1.0, "has_sense_f": 0.0, "multiword_f": 0.0},
)
def make_ewiser(
    nlp: Language,
    name: str,
    model: Model,
    source: Any,
    encoder: Any,
    threshold: Any,
    prior: Any,
    pos: Any,
    multiwords: Any,
    trust_tags: Any,
    precision: Any,
    threads: Any,
    lexicon: Any,
    top_k: Any,
    context: Any,
    overwrite: Any,
    scorer: Callable | None,
) -> Ewiser:
    for setting, value in (("source", source), ("encoder", encoder)):
        if not isinstance(value, str | None) or value == "":
            raise SettingError(f"`{setting}` must be a folder's path or null, not {value!r}.")
    settings = Settings(
        threshold,
        prior,
        pos,
        multiwords,
        trust_tags,
        precision,
        threads,
        lexicon,
        top_k,
        context,
        overwrite,
    )
    return Ewiser(nlp, model, name, source, encoder, settings, scorer)
