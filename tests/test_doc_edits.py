"""After any of spaCy's operations on a doc, a token has its own sense or none."""

import random

import pytest
import spacy
from conftest import TEXTS, senses_of
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from spacy.tokens import Doc, DocBin

NONE = (None, None, [])
WORDS = ["bank", "glass", "river", "interest", "rates", "turn", "down", "the", "NOUN", "."]


def cut(doc, start, end=None):
    return doc[start:end].as_doc(copy_user_data=True)


def merge(doc, start, end):
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[start:end])


def test_a_join_does_not_bring_back_what_was_cut_away(nlp):
    first, second = nlp("The offer was refused."), nlp("The glass ran outside. The river rose.")
    joined = Doc.from_docs([first, cut(second, 5)])
    assert senses_of(joined) == senses_of(first) + senses_of(second[5:])


def test_nor_where_the_same_word_stood_in_the_same_place(nlp):
    second = nlp("A bank of ore. The river rose.")
    for first in (nlp("A bank is big."), nlp.make_doc("A bank is big.")):
        assert senses_of(Doc.from_docs([first, cut(second, 5)]))[1] in (NONE, senses_of(first)[1])


def test_sentences_in_another_order_keep_their_senses(nlp):
    doc = nlp("A bank shut. A glass was.")
    assert senses_of(Doc.from_docs([cut(doc, 4), cut(doc, 0, 4)])) == senses_of(
        [*doc[4:], *doc[:4]]
    )


def test_a_merged_token_has_a_sense_only_if_it_is_one_multiword(nlp):
    doc = nlp("The river bank has interest rates.")
    rate = doc[4]._.synset_id
    merge(doc, 4, 6)
    merge(doc, 1, 3)
    assert senses_of(doc)[1] == NONE
    assert (doc[3]._.synset_id, doc[3]._.sense_tokens) == (rate, [doc[3]])


def test_a_label_takes_its_token_out_of_a_multiword(nlp):
    doc = nlp("interest rates")
    doc[0]._.synset_id = "09411430-n"
    assert [token._.sense_tokens for token in doc] == [[doc[0]], [doc[1]]]


@given(st.integers(0, 10**6))
@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_random_cuts_joins_merges_and_splits(nlp, seed):
    chance = random.Random(seed)

    def fresh():
        doc = nlp(" ".join(chance.choices(WORDS, k=chance.randint(2, 9))))
        return doc, [[NONE, own] for own in senses_of(doc)]

    doc, allowed = fresh()
    for _ in range(6):
        start, end = sorted(chance.sample(range(len(doc) + 1), 2))
        match chance.choice(["cut", "join", "join", "merge", "split", "store"]):
            case "cut":
                doc, allowed = cut(doc, start, end), allowed[start:end]
            case "join":
                other, its = chance.choice([fresh(), (doc, allowed)])
                first = chance.randrange(len(other))
                parts = [(doc, allowed), (cut(other, first), its[first:])]
                chance.shuffle(parts)
                doc, allowed = Doc.from_docs([d for d, _ in parts]), parts[0][1] + parts[1][1]
            case "merge" if end - start > 1:
                shared = [
                    own for own in allowed[start] if all(own in a for a in allowed[start:end])
                ]
                merge(doc, start, end)
                allowed[start:end] = [shared]
            case "split" if doc[start].text.isalpha() and len(doc[start]) > 4:
                with doc.retokenize() as retokenizer:
                    token = doc[start]
                    retokenizer.split(token, [token.text[:4], token.text[4:]], [(token, 1)] * 2)
                whole, allowed[start : start + 1] = allowed[start], [[NONE]] * 2
                assert senses_of(doc[start : start + 2]) == [NONE] * 2
                merge(doc, start, start + 2)
                allowed[start : start + 2] = [whole]
            case "store":
                stored = DocBin(store_user_data=True, docs=[doc]).to_bytes()
                (doc,) = DocBin().from_bytes(stored).get_docs(doc.vocab)
        for token, found, own in zip(doc, senses_of(doc), allowed, strict=True):
            assert found in own
            for other in token._.sense_tokens or ():
                assert other._.sense_tokens == token._.sense_tokens


@pytest.mark.parametrize("start", [0, 3])
def test_to_json_has_the_tokens_own_values(nlp, start):
    doc = nlp(TEXTS[1])
    doc.to_json(underscore=["synset_id"])
    doc = cut(doc, start)
    data = doc.to_json(underscore=["synset_id", "sense_prob"])
    wanted = [{"start": t.idx, "value": t._.synset_id} for t in doc if t._.synset_id]
    assert data["underscore_token"]["synset_id"] == wanted
    again = Doc(spacy.blank("en").vocab).from_json(data)
    assert [t._.synset_id for t in again] == [t._.synset_id for t in doc]
