"""Spans, ancestors, groups, hints and kept labels. None of them needs NLTK's data."""

import json

import pytest
import spacy
from conftest import SPANISH, TEXTS, senses_of
from hypothesis import given
from hypothesis import strategies as st
from spacy import displacy
from spacy.matcher import Matcher
from spacy.tokens import DocBin

from spacy_ewiser import EwiserError, Synset, render, to_json
from spacy_ewiser.inventory import ids, nltk_wordnet, reference
from spacy_ewiser.inventory.index import shipped_index

SHORE = "09213565-n"


@pytest.fixture(autouse=True)
def without_nltks_data(monkeypatch):
    monkeypatch.delattr(nltk_wordnet, "shared_reader")


def test_a_span_for_each_sense(nlp):
    doc = nlp("They turned the offer down at interest rates.")
    spans = doc._.sense_spans
    assert [span.text for span in spans] == ["turned the offer down", "offer", "interest rates"]
    for span in spans:
        synset = span[0]._.synset
        assert (span.label_, span.kb_id_, span._.synset) == (synset.name(), synset.id, synset)
    assert [doc[a:b]._.synset for a, b in ((6, 7), (5, 8), (1, 2), (0, 0), (0, 1))] == [None] * 5
    doc.spans["sc"] = spans
    assert "interest_rate.n.01" in displacy.render(doc, style="span")


def test_to_json_is_the_commands_record(nlp, ewiser):
    record = json.loads(ewiser("annotate", "--format", "jsonl", stdin=TEXTS[1]))
    assert to_json(nlp(TEXTS[1])) == record


def test_the_view_and_explain(nlp):
    doc = nlp("river")
    assert "natural stream" in str(render(doc))
    assert "natural stream" in str(nlp.get_pipe("ewiser").explain(doc[0]))


def test_a_rule_on_meaning(nlp):
    matcher = Matcher(nlp.vocab)
    matcher.add("WATER", [[{"_": {"synset_ancestors": {"IS_SUPERSET": ["body_of_water.n.01"]}}}]])
    doc = nlp("By the river, 42 glasses.")
    assert [span.text for span in matcher(doc, as_spans=True)] == ["river"]
    assert doc[2]._.synset_ancestors[::5] == ["river.n.01", "entity.n.01"]
    doc[0]._.synset_id = "paris.n.01"
    assert "city.n.01" in doc[0]._.synset_ancestors


@given(st.integers(0, len(shipped_index().entry_pos) - 1) | st.sampled_from(["take", "run"]))
def test_groups_are_a_partition_of_a_lemmas_senses(entry):
    index = shipped_index()
    senses = index.senses(index.entry(entry, ids.VERB) if isinstance(entry, str) else entry)
    groups = {reference.group(index.sense_keys[sense]) for sense in senses}
    own = {index.synset_ids[index.sense_synsets[sense]] for sense in senses}
    assert sorted(synset for group in groups for synset in set(group)) == sorted(own)


@pytest.mark.parametrize(
    ("key", "homonym"),
    [
        ("bank%1:17:01::", "bank.n.02"),
        ("crane%1:06:00::", "crane.n.05"),
        ("lie%2:35:00::", "lie.v.05"),
        ("bow%1:06:00::", "bow.n.01"),
        ("palm%1:08:00::", "palm.n.03"),
    ],
)
def test_homonyms_are_apart(key, homonym):
    assert Synset(key).id in reference.group(key) and Synset(key) != Synset(homonym)
    assert Synset(homonym).id not in reference.group(key)


def test_a_words_group_and_its_probability(nlp, make_nlp, tmp_path):
    (tmp_path / "es.tab").write_text(SPANISH)
    spanish = make_nlp(spacy.blank("es"), lexicon=str(tmp_path / "es.tab"))
    words = [
        t._ for t in (*nlp(" ".join(TEXTS[:2]) + " interest"), *spanish("banco")) if t._.synset
    ]
    for word in words:
        assert word.sense_group[0] == word.synset
        chances = [chance for synset, chance in word.senses if synset in word.sense_group]
        assert word.sense_group_prob == pytest.approx(sum(chances))
    assert max(len(word.sense_group) for word in words) > 1


def with_hint(nlp, text, hint):
    doc = nlp.make_doc(text)
    doc._.sense_context = hint
    return doc


def test_a_hint_by_doc_config_or_option(nlp, make_nlp, ewiser):
    plain, hinted = senses_of(nlp("bank")), nlp(with_hint(nlp, "bank", "a river"))
    assert len(hinted) == 1 and senses_of(hinted) != plain
    always = make_nlp(context="a river")
    docs = always.pipe(["bank", *(with_hint(nlp, "bank", hint) for hint in ("", " ", "a glass"))])
    by_config, none, blank, other = map(senses_of, docs)
    assert by_config == senses_of(hinted) != other and none == blank == plain
    out = ewiser("annotate", "--format", "jsonl", "--context", "a river", stdin="bank")
    assert json.loads(out) == to_json(hinted)
    candidates = nlp.get_pipe("ewiser").explain(hinted[0]).candidates
    assert [(c.synset, c.probability) for c in candidates] == hinted[0]._.senses


@pytest.mark.parametrize(
    ("hint", "config", "message"),
    [
        (["a"], {}, "must be a string"),
        ("a " * 2001, {}, "2,000 words"),
        ("a", {"top_k": 2}, "top_k"),
    ],
    ids=range(3),
)
def test_a_hint_that_cannot_work_is_refused(make_nlp, hint, config, message):
    nlp = make_nlp(**config)
    with pytest.raises(EwiserError, match=message):
        nlp(with_hint(nlp, "bank", hint))


@pytest.mark.parametrize("config", [{}, {"top_k": 2}, {"threshold": 1, "pos": ["ADV"]}], ids=str)
def test_a_label_stands_and_a_second_run_changes_nothing(make_nlp, config):
    nlp = make_nlp(**config)
    doc = nlp.make_doc("The interest rates at http://a.org and a zork bank.")
    labels = {1: "interest.n.01", 4: "dog.n.01", 7: SHORE}
    for token, name in labels.items():
        doc[token]._.synset_id = name
    once = senses_of(nlp(doc))
    assert [doc[token]._.synset for token in labels] == list(map(Synset, labels.values()))
    assert doc[1]._.sense_tokens == [doc[1]]
    stored = DocBin(store_user_data=True, docs=[doc]).to_bytes()
    (again,) = DocBin().from_bytes(stored).get_docs(nlp.vocab)
    assert senses_of(nlp(again)) == once


def test_overwrite_and_none_give_way_to_the_model(nlp, make_nlp):
    wanted, docs = senses_of(nlp(TEXTS[0])), list(nlp.pipe([TEXTS[0]] * 2))
    for doc in docs:
        doc[7]._.synset_id = SHORE
    docs[1][7]._.synset_id = None
    assert senses_of(make_nlp(overwrite=True)(docs[0])) == senses_of(nlp(docs[1])) == wanted


def test_a_predicted_sense_is_not_kept(nlp, make_nlp):
    assert make_nlp(pos=["ADV"])(nlp("river"))[0]._.synset is None
