"""`spacy train` on the configs of configs/spacy, with the tiny encoders."""

from pathlib import Path

import numpy as np
import pytest
import spacy
import torch
from conftest import senses_of
from spacy.cli.evaluate import evaluate
from spacy.cli.init_config import fill_config
from spacy.cli.train import train
from spacy.tokens import DocBin
from test_training import labelled_docs

from spacy_ewiser import EwiserError
from spacy_ewiser.encoders.checkpoint import fingerprint
from spacy_ewiser.inventory.wordnet import WordNet
from spacy_ewiser.pipeline import records
from spacy_ewiser.pipeline.docs import select
from spacy_ewiser.wsd.labelled_rows import sense_rows

CONFIGS = Path(__file__).parents[1] / "configs" / "spacy"


def trained(name, folder, source, **overrides):
    docs = labelled_docs()
    for token in (token for doc in docs for token in doc):
        token.tag_ = "NN" if token._.synset_id else "DT"
    DocBin(store_user_data=True, docs=docs * 4).to_disk(corpus := folder / "labels.spacy")
    fill_config(folder / "filled.cfg", CONFIGS / f"{name}.cfg", silent=True)
    overrides |= {
        "paths.train": str(corpus),
        "paths.dev": str(corpus),
        "components.ewiser.source": str(source),
        "training.max_steps": 60,
        "training.eval_frequency": 30,
        "training.optimizer.learn_rate": 0.005,
    }
    train(folder / "filled.cfg", folder, overrides=overrides)
    assert evaluate(str(folder / "model-last"), corpus)["sense_f"] == 1
    return spacy.load(folder / "model-last")


def test_on_another_frozen_encoder(tmp_path, tiny_model, other_encoder):
    encoder = {"name": other_encoder, "layers": [3, 4], "window": 64}
    nlp = trained(
        "frozen", tmp_path, tiny_model, **{"initialize.components.ewiser.encoder": encoder}
    )
    assert nlp.get_pipe("ewiser").encoder_spec.name == other_encoder


@pytest.mark.parametrize("is_tuned", [True, False])
def test_beside_a_tagger_through_a_listener(tmp_path, tiny_model, tiny_spec, make_nlp, is_tuned):
    overrides = {
        "components.transformer.model.name": tiny_spec.name,
        "components.tagger.model.tok2vec.grad_factor": 0.0,
        "components.ewiser.model.tok2vec.grad_factor": float(is_tuned),
        "training.optimizer.L2": 0.0,
    }
    nlp = trained("listener", tmp_path, tiny_model, **overrides)
    module = nlp.get_pipe("transformer").model.transformer
    assert (fingerprint(module, tiny_spec.depth) != tiny_spec.fingerprint) == is_tuned
    assert nlp("The river bank .")[1].tag_ == "NN" and not len(nlp(""))
    with nlp.select_pipes(enable="ewiser"), pytest.raises(EwiserError, match="has not run"):
        nlp("The bank.")
    with pytest.raises(EwiserError, match="spacy.load"):
        make_nlp(source=str(tmp_path / "model-last" / "ewiser"))("The bank.")


def test_alone_on_a_tuned_encoder(tmp_path, tiny_model, tiny_spec):
    nlp = trained(
        "tuned", tmp_path, tiny_model, **{"components.ewiser.model.tok2vec.name": tiny_spec.name}
    )
    again = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    assert senses_of(again("The river bank .")) == senses_of(nlp("The river bank ."))


def test_rows_over_a_tensor_equal_rows_of_its_values(tiny_index):
    doc = labelled_docs()[2]
    table, labels = torch.randn(len(doc), 3), list(records.read_all(doc))
    plain, shares = (
        sense_rows(WordNet(tiny_index), select(doc).words, vectors, labels)
        for vectors in (table.numpy(), np.eye(len(doc), dtype="f4"))
    )
    np.testing.assert_allclose(shares.over(table).vectors, plain.vectors, atol=1e-6)
    np.testing.assert_allclose(shares.over(table).contexts, plain.contexts, atol=1e-6)
