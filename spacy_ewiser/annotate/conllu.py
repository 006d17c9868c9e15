"""Docs from CoNLL-U, and senses in its MISC column."""

from collections.abc import Iterator, Sequence

from spacy.parts_of_speech import IDS
from spacy.tokens import Doc, Token
from spacy.vocab import Vocab

from ..corpora.conllu import FORM, ID, LEMMA, MISC, UPOS, XPOS, Sentence
from ..pipeline import extensions
from ..pipeline.docs import select
from ..text.escapes import visible

_OUR_FIELDS = ("Synset=", "SynsetId=", "SenseKey=", "SenseProb=", "SenseWords=")


def to_doc(vocab: Vocab, sentences: Sequence[Sentence]) -> Doc:
    by_sentence = [sentence.written for sentence in sentences]
    tokens = [token for part in by_sentence for token in part]

    def column(number: int) -> list[str]:
        return ["" if token.row[number] == "_" else token.row[number] for token in tokens]

    return Doc(
        vocab,
        words=[token.text for token in tokens],
        spaces=[token.is_spaced for token in tokens],
        # A contraction is looked up by its word.
        lemmas=[
            lemma or (token.row[FORM] if token.row[FORM] != token.text else "")
            for token, lemma in zip(tokens, column(LEMMA), strict=True)
        ],
        pos=[tag if tag in IDS else "" for tag in column(UPOS)],
        tags=column(XPOS),
        sent_starts=[i == 0 for part in by_sentence for i in range(len(part))],
    )


def write(
    doc: Doc, sentences: Sequence[Sentence] | None = None, opening: Sequence[str] = ()
) -> str:
    """If the doc was read from `sentences`, they come back with only their senses changed.
    Otherwise its first sentence has the comments in `opening`.
    """
    tokens = list(doc)
    if sentences is None:
        tokens = [token for token in doc if not token.is_space]
        sentences = list(_sentences(doc, opening))
    for row in (row for sentence in sentences for row in sentence.words):
        kept = (field for field in row[MISC].split("|") if not field.startswith(_OUR_FIELDS))
        row[MISC] = "|".join(kept) or "_"
    rows = (token.row for sentence in sentences for token in sentence.written)
    by_token = {token.i: row for token, row in zip(tokens, rows, strict=True)}
    for token in tokens:
        row = by_token[token.i]
        fields = [f for f in row[MISC].split("|") if f != "_"]
        if synset := extensions.synset(token):
            chance = f"{extensions.sense_prob(token):.4f}"
            values = [synset.name(), synset.id, extensions.sense_key(token), chance]
            if len(together := extensions.sense_tokens(token) or ()) > 1:
                values.append(",".join(by_token[other.i][ID] for other in together))
            pairs = zip(_OUR_FIELDS, values, strict=False)
            fields += [f"{name}{value}" for name, value in pairs if value]
        row[MISC] = "|".join(fields) or "_"
    return "".join(map(str, sentences))


def _sentences(doc: Doc, opening: Sequence[str]) -> Iterator[Sentence]:
    words, positions, _ = select(doc)
    starts = [0, *(positions[end] for end in words.sentence_ends[:-1])]
    for start, end in zip(starts, [*starts[1:], len(doc)], strict=True):
        tokens = [token for token in doc[start:end] if not token.is_space]
        if tokens:
            numbers = {token.i: number for number, token in enumerate(tokens, start=1)}
            text = f"# text = {visible(' '.join(doc[start:end].text.split()))}"
            parsed = bool(tokens[0].dep_)
            yield Sentence([*opening, text], [_row(token, numbers, parsed) for token in tokens])
            opening = []


def _row(token: Token, numbers: dict[int, int], parsed: bool) -> list[str]:
    is_last = token.i + 1 == len(token.doc)
    spaced = token.whitespace_ or is_last or token.nbor().is_space
    head, relation = "", ""
    if parsed:
        is_root = token.head == token or token.head.i not in numbers
        head, relation = ("0", "root") if is_root else (str(numbers[token.head.i]), token.dep_)
    cells = (token.text, token.lemma_, token.pos_, token.tag_, str(token.morph), head, relation, "")
    misc = "_" if spaced else "SpaceAfter=No"
    return [str(numbers[token.i]), *(visible(cell) or "_" for cell in cells), misc]
