"""Raw text of several kinds from MASC. No speed was tuned to it."""

import re
from functools import cache

import spacy

from spacy_ewiser.corpora import raganato
from spacy_ewiser.corpora.masc import read_masc

ARTICLES = ("newspaper", "journal", "essays", "travel-guides", "blog", "govt-docs", "technical")
BOOK = ("fiction", "non-fiction", "ficlets", "jokes")
COUNTER = spacy.blank("en")  # apart, so that no timed tokenizer has seen the text


@cache
def _masc(assets):
    return list(read_masc(assets / "masc/masc.zip", ()))


def documents(assets, genres):
    return [d.text.strip() for g in genres for d in _masc(assets) if d.name.split("/")[1] == g]


def articles(assets):
    """Cut to some 800 words, so that a sample has many."""
    text = " ".join(" ".join(documents(assets, ARTICLES)).split())
    return re.findall(r"(.{4000,}?[.!?]) ", text)


def tweets(assets):
    text = "\n\n".join(documents(assets, ["twitter"]))
    return [line for line in text.split("\n\n") if 0 < len(line.strip()) <= 280]


def sentences(texts):
    return [sentence for text in texts for sentence in re.split(r"(?<=[.!?])\s+", text)]


def spanish(assets):
    path = assets / "multilingual/semeval2013-es/semeval2013-es.data.xml"
    with path.open("rb") as file:
        return [document.text for document in raganato.read_documents(file, str(path))]


def word_count(texts):
    """spaCy's tokens, less white space."""
    return sum(not token.is_space for text in texts for token in COUNTER(text))


def take(texts, words):
    """The first texts with so many words between them."""
    taken, count = [], 0
    for text in texts:
        taken.append(text)
        count += word_count([text])
        if count >= words:
            break
    return taken
