import pickle

import pytest
import spacy
import torch
from conftest import TEXTS, senses_of

from spacy_ewiser.encoders.transformer import TransformerEncoder

TEXT = TEXTS[0]


@pytest.fixture
def own_runs(monkeypatch):
    """The texts that the component encodes itself."""
    runs, layout = [], TransformerEncoder.layout
    monkeypatch.setattr(
        TransformerEncoder, "layout", lambda self, w: runs.append(w) or layout(self, w)
    )
    return runs


@pytest.fixture
def after(make_nlp):
    def make(encoder, **model):
        nlp = spacy.blank("en")
        nlp.add_pipe("transformer", config={"model": {"name": encoder, **model}})
        make_nlp(nlp).initialize()
        return nlp

    return make


def test_a_matching_pipe_encodes_for_both(after, tiny_spec, make_nlp, own_runs):
    # Our own encoder puts a space before the text.
    nlp = after(tiny_spec.name, tokenizer_config={"add_prefix_space": True})
    docs = [nlp(TEXT), *nlp.pipe([*TEXTS, ""])]
    assert own_runs == []
    assert "hidden_states" not in docs[0]._.trf_data.model_output
    assert all(isinstance(key, tuple) for key in docs[0].user_data)
    alone = make_nlp(precision="float32")(TEXT)
    for doc in docs[:2]:
        assert dict(doc[4]._.senses) == pytest.approx(dict(alone[4]._.senses), abs=1e-4)


def test_it_still_does_after_saving_and_pickling(after, tiny_spec, tmp_path, own_runs):
    nlp = after(tiny_spec.name)
    expected = senses_of(nlp(TEXT))
    nlp.to_disk(tmp_path)
    for other in (spacy.load(tmp_path), pickle.loads(pickle.dumps(nlp))):
        doc = other(TEXT)
        assert senses_of(doc) == expected and "hidden_states" not in doc._.trf_data.model_output
    assert own_runs == []


def test_another_encoders_activations_are_never_scored(after, other_encoder, nlp):
    assert senses_of(after(other_encoder)(TEXT)) == senses_of(nlp(TEXT))


def test_nor_are_those_of_the_same_encoder_once_tuned(after, tiny_spec, nlp):
    both = after(tiny_spec.name)
    both(TEXT)
    with torch.no_grad():
        both.get_pipe("transformer").model.transformer.encoder.layer[1].output.dense.weight += 1e-3
    assert senses_of(both(TEXT)) == senses_of(nlp(TEXT))


def test_a_doc_that_the_pipe_cut_short_is_encoded_again(after, tiny_spec, nlp):
    both = after(
        tiny_spec.name,
        get_spans={
            "@span_getters": "spacy-transformers.strided_spans.v1",
            "window": 999,
            "stride": 999,
        },
    )
    text = "the bank of a river " * 150
    assert senses_of(both(text)) == senses_of(nlp(text))


def test_explain_reads_what_the_doc_was_given(after, tiny_spec):
    nlp = after(tiny_spec.name)
    doc = nlp(TEXT)
    found = {c.synset: c.probability for c in nlp.get_pipe("ewiser").explain(doc[4]).candidates}
    assert found == pytest.approx(dict(doc[4]._.senses), abs=1e-6)


def test_no_vectors_stay_on_a_doc_that_the_component_skips(after, tiny_spec):
    doc = after(tiny_spec.name)(TEXT, disable=["ewiser"])
    assert [key[1] for key in doc.user_data] == ["trf_data"]
