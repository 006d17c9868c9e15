import math
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
import spacy
from conftest import LEMMAS, TEXTS, senses_of
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from spacy.language import Language
from spacy.tokens import Doc, DocBin
from spacy.training import Example

from spacy_ewiser.pipeline import extensions
from spacy_ewiser.util.errors import ModelError, SettingError


@pytest.fixture
def expected(nlp):
    return [senses_of(nlp(text)) for text in TEXTS]


def test_every_extension(nlp):
    doc = nlp("The river rose, 42 times.")
    river = doc[1]._
    assert (river.synset.name(), river.synset_id) == ("river.n.01", "09411430-n")
    assert (river.sense_key, river.supersense) == ("river%1:17:00::", "noun.object")
    assert river.senses == [(river.synset, river.sense_prob)] and 0.5 < river.sense_prob <= 1
    assert (river.ili, river.sense_tokens, river.no_sense_reason) == ("i86078", [doc[1]], None)
    assert [t._.no_sense_reason for t in doc[2:5]] == ["not in WordNet", "punctuation", "number"]
    empty = {name: doc[3]._.get(name) for name in extensions.NAMES}
    assert empty == dict.fromkeys(empty) | {
        "senses": [],
        "synset_ancestors": [],
        "sense_group": [],
        "no_sense_reason": "punctuation",
    }


def test_a_split_multiword_is_on_both_tokens_and_merges_nothing(nlp):
    doc = nlp("They turned the  offer down.")
    assert len(doc) == 7
    assert doc[1]._.sense_tokens == doc[5]._.sense_tokens == [doc[1], doc[5]]
    assert doc[1]._.sense_key == doc[5]._.sense_key and doc[1]._.sense_key.startswith("turn_down%")
    assert doc[4]._.sense_key.startswith("offer%")


def test_the_same_senses_in_any_batch(nlp, expected):
    assert list(map(senses_of, nlp.pipe(TEXTS))) == expected
    assert list(map(senses_of, nlp.pipe(TEXTS[::-1], batch_size=2))) == expected[::-1]


def test_the_same_senses_from_four_threads(make_nlp, expected):
    with ThreadPoolExecutor(4) as pool:
        assert list(map(senses_of, pool.map(make_nlp(), TEXTS * 4))) == expected * 4


@pytest.mark.parametrize("loaded", [True, False])
def test_the_same_senses_from_two_processes(nlp, make_nlp, expected, loaded):
    docs = (nlp if loaded else make_nlp()).pipe(TEXTS, n_process=2, batch_size=1)
    assert list(map(senses_of, docs)) == expected


def test_a_saved_pipeline_needs_nothing_from_its_source(make_nlp, tiny_model, tmp_path, expected):
    source = shutil.copytree(tiny_model, tmp_path / "source")
    make_nlp(source=str(source)).to_disk(tmp_path / "saved")
    shutil.rmtree(source)
    assert list(map(senses_of, spacy.load(tmp_path / "saved").pipe(TEXTS))) == expected


def test_the_same_senses_after_bytes_and_pickling(nlp, make_nlp, expected):
    restored = make_nlp(source="nowhere").from_bytes(nlp.to_bytes())
    for other in (
        restored,
        pickle.loads(pickle.dumps(nlp)),
        pickle.loads(pickle.dumps(make_nlp())),
    ):
        assert list(map(senses_of, other.pipe(TEXTS))) == expected


def test_docs_keep_their_senses(nlp, expected):
    stored = DocBin(store_user_data=True, docs=nlp.pipe(TEXTS)).to_bytes()
    docs = list(DocBin().from_bytes(stored).get_docs(spacy.blank("en").vocab))
    assert list(map(senses_of, docs)) == expected
    assert senses_of(pickle.loads(pickle.dumps(docs[1]))) == expected[1]
    joined = Doc.from_docs(docs[:2])
    assert senses_of(joined) == expected[0] + expected[1]
    assert [t.text for t in joined[11]._.sense_tokens] == ["turned", "down"]
    with joined.retokenize() as retokenizer:
        retokenizer.merge(joined[12:14])
    assert [t.text for t in joined[11]._.sense_tokens] == ["turned", "down"]


def test_empty_and_blank_docs(nlp):
    docs = list(nlp.pipe(["", " \n ", "bank", "\u200b", "..."]))
    assert [[t._.no_sense_reason for t in doc] for doc in docs] == [
        [], ["space"], [None], ["space"], ["punctuation"],
    ]  # fmt: skip
    assert len(nlp("")) == 0


@pytest.mark.parametrize("sentence", ["The bank of the river. ", "river bank "])
def test_every_word_of_a_long_doc_is_read(nlp, sentence):
    doc = nlp(sentence * (100_000 // len(sentence.split())))
    assert all(t._.synset_id for t in doc if t.text in ("bank", "river"))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.text(max_size=8) | st.sampled_from([" ", "-", ".", "turn ", "down", "bank", "'s"]))
)
def test_any_text_gets_a_sense_or_a_reason_on_each_token(nlp, parts):
    for token in nlp("".join(parts)):
        assert (token._.synset is None) != (token._.no_sense_reason is None)
        chances = [chance for _, chance in token._.senses]
        assert chances == sorted(chances, reverse=True) and sum(chances) <= 1 + 1e-5


def test_a_url_does_not_change_the_sentence_after_it(nlp):
    doc = nlp(f"https://example.com/{'a-b/' * 1000} {TEXTS[0]}")
    assert doc[0]._.no_sense_reason == "URL"
    assert senses_of(doc[1:]) == senses_of(nlp(TEXTS[0]))


def test_threshold(nlp, make_nlp):
    plain, strict = nlp(TEXTS[0]), make_nlp(threshold=0.7)(TEXTS[0])
    assert plain[4]._.sense_prob < 0.7
    assert (strict[4]._.synset, strict[4]._.no_sense_reason) == (None, "below threshold")
    assert strict[4]._.senses == plain[4]._.senses
    assert strict[7]._.synset == plain[7]._.synset is not None


def test_pos_and_multiwords_settings(make_nlp):
    doc = make_nlp(pos=["VERB"])("They turned down the river.")
    assert doc[1]._.synset and doc[4]._.no_sense_reason == "part of speech excluded"
    assert make_nlp(multiwords=False)("interest rates")[0]._.sense_key.startswith("interest%")


def test_the_prior_setting_scales_the_first_senses_lead(make_nlp):
    def first_sense_chance(prior):
        nlp = make_nlp(prior=prior)
        nlp.get_pipe("ewiser").runtime.bundle.heads.senses.order_weight.fill_(1)
        return {s.name(): p for s, p in nlp("bank")[0]._.senses}["bank.n.01"]

    assert first_sense_chance(0) < first_sense_chance(1) < first_sense_chance(2)


@pytest.mark.parametrize(
    "config",
    [
        {"threshold": 1.5},
        {"threshold": "0.5"},
        {"prior": -1},
        {"pos": "NOUN"},
        {"pos": ["noun"]},
        {"pos": []},
        {"multiwords": "no"},
        {"trust_tags": 1},
        {"precision": "int4"},
        {"threads": 0},
        {"source": 3},
        {"context": ["birds"]},
        {"overwrite": "no"},
    ],
)
def test_a_wrong_setting_is_refused_at_once(config):
    with pytest.raises(SettingError, match=next(iter(config))):
        spacy.blank("en").add_pipe("ewiser", config=config)


@Language.component("all_verbs", assigns=["token.pos"])
def all_verbs(doc):
    for token in doc:
        token.pos_ = "VERB"
    return doc


def test_the_users_tags_are_respected_and_a_taggers_are_evidence(nlp, make_nlp):
    def verb_share(token):
        return sum(chance for synset, chance in token._.senses if synset.pos() == "v")

    given = nlp(
        Doc(
            nlp.vocab,
            ["bank", "glasses", "river"],
            pos=["VERB", "NOUN", "DET"],
            lemmas=["bank", "glass", "river"],
        )
    )
    assert verb_share(given[0]) == pytest.approx(1)
    assert len(given[1]._.senses) == 7
    assert given[2]._.no_sense_reason == "function word"
    tagged = spacy.blank("en")
    tagged.add_pipe("all_verbs")
    assert verb_share(nlp("bank")[0]) < verb_share(make_nlp(tagged)("bank")[0]) < 0.99


def test_update_learns_a_label_and_saving_keeps_it(nlp, tmp_path):
    reference = nlp.make_doc(TEXTS[0])
    reference[4]._.synset_id = wanted = nlp(TEXTS[0])[4]._.senses[-1][0].id

    def examples():
        return [Example(nlp.make_doc(TEXTS[0]), reference)]

    optimiser = nlp.initialize(examples)
    optimiser.learn_rate = 0.01
    assert nlp.evaluate(examples())["sense_f"] == 0
    losses = [nlp.update(examples(), sgd=optimiser, drop=0.1)["ewiser"] for _ in range(30)]
    assert losses[-1] < losses[0] / 2
    assert nlp.evaluate(examples())["sense_f"] == 1
    nlp.to_disk(tmp_path)
    assert spacy.load(tmp_path)(TEXTS[0])[4]._.synset_id == wanted


def test_unlabelled_text_and_initialize_change_nothing(nlp, expected):
    examples = [Example(nlp.make_doc(text), nlp.make_doc(text)) for text in (TEXTS[0], "")]
    assert nlp.update(examples, sgd=nlp.initialize(lambda: examples)) == {"ewiser": 0.0}
    assert list(map(senses_of, nlp.pipe(TEXTS))) == expected


def test_explain_adds_up(nlp):
    doc = nlp(TEXTS[0])
    candidates = nlp.get_pipe("ewiser").explain(doc[4]).candidates
    assert [(c.synset, c.probability) for c in candidates] == doc[4]._.senses
    for c in candidates:
        added = sum(neighbour.added for neighbour in c.neighbours)
        assert c.structured_logit == pytest.approx(c.logit + added, abs=1e-5)
    assert any(c.neighbours for c in candidates)
    assert str(nlp.get_pipe("ewiser").explain(doc[-1])) == ".: no sense (punctuation)"


@pytest.mark.parametrize("name", ["manifest.json", "heads.safetensors", "index.safetensors"])
@pytest.mark.parametrize("damage", ["cut", "flip", "delete"])
def test_a_damaged_model_names_the_file(make_nlp, tiny_model, tmp_path, name, damage):
    file = shutil.copytree(tiny_model, tmp_path / "model") / name
    data = file.read_bytes()
    file.write_bytes(data[:-9] if damage == "cut" else data[:-2] + bytes([data[-2] ^ 1, data[-1]]))
    if damage == "delete":
        file.unlink()
    with pytest.raises(ModelError, match=f"damaged \\({name}"):
        make_nlp(source=str(file.parent))("bank")


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.lists(st.sampled_from([*LEMMAS, "rates", "the", "."])).map(" ".join)))
def test_no_text_bears_on_another_in_its_batch(nlp, texts):
    assert list(map(senses_of, nlp.pipe(texts))) == [senses_of(nlp(text)) for text in texts]


def test_predict_leaves_the_doc_as_it_is_and_get_loss_scores_it(nlp):
    doc, reference, component = nlp.make_doc(TEXTS[0]), nlp.make_doc(TEXTS[0]), nlp.pipeline[0][1]
    synset, chance = nlp(TEXTS[0])[4]._.senses[1]
    reference[4]._.synset_id, before = synset.id, doc.to_bytes()
    scores = component.predict([doc])
    assert doc.to_bytes() == before
    loss, (gradients,) = component.get_loss([Example(doc, reference)], scores)
    assert loss == pytest.approx(-math.log(chance))
    assert [g for part in gradients for g in part if g] == pytest.approx([-1 / chance])
