"""SemCor is edited running prose. These copies of it show the heads what else users bring."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace

from ..corpora.document import Document, Mention
from ..inventory import ids
from ..inventory.index import Index
from ..inventory.multiwords import can_be_particle

# Over Penn tags, each followed by a space: a short object, and then nothing that extends it.
_OBJECT = re.compile(r"((DT|PRP\$) )?(JJ )?(NNS? ){1,2}(?!NN|POS|W|VB)")


def lower_cased(document: Document) -> Document:
    return replace(document, text=document.text.lower())


def sentences(document: Document) -> Iterator[Document]:
    """Each sentence alone. An encoder sees the first word of a text unlike any other."""
    starts = [mention.spans[0][0] for mention in document.mentions]
    for start, end in document.sentences:
        mentions = document.mentions[bisect_left(starts, start) : bisect_left(starts, end)]
        yield Document(
            document.name, document.text[start:end], [_moved(u, -start) for u in mentions]
        )


def opening(document: Document, characters: int) -> Document:
    """The text up to the first space after so many characters."""
    text = document.text[:characters] + document.text[characters:].partition(" ")[0]
    return Document(
        document.name, text, [u for u in document.mentions if u.spans[-1][1] <= len(text)]
    )


def casual(sentence: Document) -> Document:
    """In lower case, and without the full stop."""
    return replace(sentence, text=sentence.text.lower().removesuffix("."))


def with_particle_moved(sentence: Document, index: Index) -> Document | None:
    """Make "turned down the offer" "turned the offer down". SemCor has few labels like that."""
    text, mentions = sentence.text, sentence.mentions
    for i, mention in enumerate(mentions):
        start, end = mention.spans[0]
        verb, *rest = text[start:end].split(" ")
        if not mention.keys or ids.key_pos(mention.keys[0]) != ids.VERB or len(rest) != 1:
            continue
        found = _OBJECT.match("".join(f"{later.pos} " for later in mentions[i + 1 : i + 6]))
        if found is None or len(mention.spans) > 1 or not can_be_particle(index, rest[0]):
            continue
        after = i + 1 + found[0].count(" ")
        stop, shift = mentions[after - 1].spans[-1][1], len(rest[0]) + 1
        if not text[end:stop].replace(" ", "").isalpha() or text.startswith(" of ", stop):
            continue
        split = replace(mention, spans=((start, start + len(verb)), (stop - shift + 1, stop)))
        return Document(
            sentence.name,
            f"{text[:start]}{verb}{text[end:stop]} {rest[0]}{text[stop:]}",
            [
                *mentions[:i],
                split,
                *(_moved(u, -shift) for u in mentions[i + 1 : after]),
                *mentions[after:],
            ],
        )
    return None


def _moved(mention: Mention, shift: int) -> Mention:
    return replace(
        mention, spans=tuple((start + shift, end + shift) for start, end in mention.spans)
    )
