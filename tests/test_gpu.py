"""On a GPU, the senses are the CPU's in float32, and training works."""

from contextlib import contextmanager

import pytest
import spacy
import torch
from conftest import SPANISH, TEXTS, senses_of
from test_host import train
from test_training import LABELS, project  # noqa: F401
from thinc.util import has_cupy_gpu

from spacy_ewiser.cli.project import main

pytestmark = pytest.mark.skipif(
    not (has_cupy_gpu and torch.cuda.is_available()), reason="needs a GPU, with CuPy"
)


@pytest.fixture(autouse=True)
def on_the_cpu_otherwise():
    spacy.require_cpu()
    yield
    spacy.require_cpu()


@contextmanager
def gpu():
    spacy.require_gpu()
    yield
    spacy.require_cpu()


@pytest.mark.parametrize("config", [{}, {"top_k": 1000}, {"lexicon": "es.tab"}], ids=str)
def test_the_same_senses(make_nlp, config, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "es.tab").write_text(SPANISH)

    def run():
        nlp = spacy.blank("es" if "lexicon" in config else "en")
        docs = list(make_nlp(nlp, precision="float32", **config).pipe([*TEXTS, "", "el banco"]))
        component = nlp.get_pipe("ewiser")
        component.explain(docs[0][4])
        return [t for doc in docs for t in senses_of(doc)], component.runtime.bundle.heads.mean

    wanted, _ = run()
    with gpu():
        found, weights = run()
    assert weights.is_cuda
    for (_, reason, senses), (_, its_reason, its_senses) in zip(found, wanted, strict=True):
        assert (reason, dict(senses)) == (its_reason, pytest.approx(dict(its_senses), abs=1e-3))


def test_what_it_learns_is_saved(make_nlp, tmp_path):
    with gpu():
        nlp = make_nlp()
        losses = [train(nlp) for _ in range(20)]
        chance = nlp(TEXTS[0])[4]._.sense_prob
        nlp.to_disk(tmp_path)
    assert losses[-1] < losses[0]
    assert spacy.load(tmp_path)(TEXTS[0])[4]._.sense_prob == pytest.approx(chance, abs=0.02)


def test_a_recipe_trains(project, tmp_path, make_nlp):  # noqa: F811
    with gpu():
        assert main(["fit", *project, str(tmp_path / "model")]) == 0
    nlp = make_nlp(source=str(tmp_path / "model"))
    assert nlp(text := "The river bank .")[2]._.synset_id == LABELS[text][2]
