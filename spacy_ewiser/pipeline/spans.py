"""The extensions of docs and spans."""

from spacy.tokens import Doc, Span

from ..inventory.synset import Synset
from ..util.errors import SettingError
from . import extensions, records

CONTEXT = "sense_context"


def sense_spans(doc: Doc) -> list[Span]:
    """A multiword's runs from its first token to its last, over any gap."""
    spans = []
    for reading in records.read_all(doc):
        if synset := extensions.synset(doc[reading.tokens[0]]):
            bounds = reading.tokens[0], reading.tokens[-1] + 1
            spans.append(Span(doc, *bounds, label=synset.name(), kb_id=synset.id))
    return spans


def synset(span: Span) -> Synset | None:
    tokens = extensions.sense_tokens(span[0]) if len(span) else None
    is_exact = tokens and (tokens[0].i, tokens[-1].i + 1) == (span.start, span.end)
    return extensions.synset(span[0]) if is_exact else None


def context_of(doc: Doc, default: str | None) -> str:
    """The doc's own, which may be empty, or else the component's."""
    text = doc.user_data.get(("._.", CONTEXT, None, None))  # type: ignore[call-overload]
    if not isinstance(text, str | None):
        raise SettingError(
            f"`doc._.{CONTEXT}` must be a string or None, not {type(text).__name__}."
        )
    return (default or "") if text is None else text


def register() -> None:
    Doc.set_extension("sense_spans", getter=sense_spans, force=True)
    Doc.set_extension(CONTEXT, default=None, force=True)
    Span.set_extension("synset", getter=synset, force=True)
