"""A page with senses over the words, and glosses on hover or focus. It has no script."""

from collections.abc import Iterable
from html import escape

from spacy.tokens import Doc, Span, Token

from ...pipeline import extensions
from ...text.escapes import visible

_CANDIDATES_SHOWN = 4
_UNSURE = 0.5
_STYLE = """<style>
.ewiser { font: 18px/2.9 Georgia, serif; white-space: pre-wrap; overflow-wrap: anywhere;
  position: relative; margin: 0 0 1em; }
.ewiser:last-of-type { padding-bottom: 9em; }
.ewiser .word { display: inline-block; text-align: center;
  line-height: 1.25; cursor: help; --hue: 215; }
.ewiser .v { --hue: 25; } .ewiser .a { --hue: 140; } .ewiser .r { --hue: 290; }
.ewiser .sense { display: block; font: 11px/1.5 system-ui, sans-serif;
  padding: 0 .4em; border-radius: 3px;
  color: hsl(var(--hue) 70% 22%); background: hsl(var(--hue) 80% 91%); user-select: none; }
.ewiser .unsure .sense { font-style: italic; outline: 1px dashed; outline-offset: -1px; }
.ewiser .card { display: none; position: absolute; z-index: 1; left: 0; right: 0; max-width: 46em;
  margin: .3em auto; padding: .6em .8em; grid-template-columns: auto auto 1fr; gap: .3em .8em;
  font: 14px/1.35 system-ui, sans-serif; white-space: normal; color: #222; background: #fff;
  border: 1px solid #bbb; border-radius: 6px; box-shadow: 0 3px 12px #0003;
  text-align: left; pointer-events: none; }
.ewiser .word:is(:hover, :focus-visible) { text-decoration: underline; }
.ewiser .word:is(:hover, :focus-visible) .card { display: grid; }
</style>
"""
PAGE_START = (
    '<!DOCTYPE html>\n<html>\n<head>\n<meta charset="utf-8">\n'
    '<meta name="viewport" content="width=device-width">\n'
    f"<title>Word senses</title>\n{_STYLE}</head>\n"
    '<body style="max-width: 52em; margin: 1.5em auto; padding: 0 1em">\n'
)
PAGE_END = "</body>\n</html>\n"


class View:
    """Jupyter shows it; `str(view)` is a whole page."""

    def __init__(self, body: str) -> None:
        self._body = body

    def _repr_html_(self) -> str:
        return f"<div>{_STYLE}{self._body}</div>"

    def __str__(self) -> str:
        return PAGE_START + self._body + PAGE_END


def render(docs: Doc | Span | Iterable[Doc | Span]) -> View:
    """Show the senses of annotated docs."""
    return View("".join(map(paragraph, [docs] if isinstance(docs, Doc | Span) else docs)))


def paragraph(doc: Doc | Span) -> str:
    words = "".join(_word(token) + token.whitespace_ for token in doc)
    return f'<p class="ewiser">{words}</p>\n'


def _word(token: Token) -> str:
    text = escape(visible(token.text, keep="\n\t"))
    if extensions.synset_id(token) is None:
        return text
    senses = extensions.senses(token)[:_CANDIDATES_SHOWN]
    best, chance = senses[0]
    card = "".join(
        f"<span>{p:.0%}</span><b>{escape(synset.name())}</b>"
        f"<span>{escape(visible(synset.definition()))}</span>"
        for synset, p in senses
    )
    return (
        f'<span class="word {best.id[-1]}{" unsure" * (chance < _UNSURE)}" tabindex="0">'
        f'<span class="sense">{escape(best.name())}</span>{text}'
        f'<span class="card">{card}</span></span>'
    )
