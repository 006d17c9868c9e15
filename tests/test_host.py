"""The component and the program around it leave each other alone."""

import multiprocessing.reduction
import pickle
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import pytest
import torch
from conftest import TEXTS, senses_of
from spacy.training import Example


@contextmanager
def float64():
    torch.set_default_dtype(torch.float64)
    try:
        yield
    finally:
        torch.set_default_dtype(torch.float32)


def train(nlp):
    reference = nlp.make_doc(TEXTS[0])
    reference[4]._.synset_id = "02787772-n"
    examples = [Example(nlp.make_doc(TEXTS[0]), reference)]
    return nlp.update(examples, sgd=nlp.initialize(lambda: examples), drop=0.2)["ewiser"]


STATES = {
    "autocast": partial(torch.autocast, "cpu"),
    "float64": float64,
    "inference mode": torch.inference_mode,
    "no gradients": torch.no_grad,
    "another device": partial(torch.device, "meta"),
}


@pytest.mark.parametrize("config", [{}, {"precision": "float32"}, {"top_k": 3}], ids=str)
@pytest.mark.parametrize("state", STATES)
def test_torchs_state_changes_no_sense(make_nlp, state, config, tmp_path, monkeypatch):
    wanted = senses_of(make_nlp(**config)(TEXTS[1]))
    monkeypatch.setenv("EWISER_CACHE", str(tmp_path))
    with STATES[state]():
        assert senses_of(make_nlp(**config)(TEXTS[1])) == wanted


@pytest.mark.parametrize("state", STATES)
def test_nor_any_training(make_nlp, state):
    wanted = train(make_nlp())
    with STATES[state]():
        assert train(make_nlp()) == wanted


def test_nothing_is_drawn_from_torchs_generator(make_nlp, tmp_path, monkeypatch):
    monkeypatch.setenv("EWISER_CACHE", str(tmp_path))
    before = torch.get_rng_state()
    train(make_nlp())
    make_nlp(top_k=3)(TEXTS[0])
    assert torch.equal(torch.get_rng_state(), before)


def test_a_thread_that_starts_meanwhile_has_torchs_usual_threads(nlp):
    usual, counts = torch.get_num_threads(), set()
    if usual == 1:
        pytest.skip("needs two cores")

    def start_a_thread(*_):
        thread = threading.Thread(target=lambda: counts.add(torch.get_num_threads()))
        thread.start()
        thread.join()

    nlp("bank")
    with torch.nn.modules.module.register_module_forward_hook(start_a_thread):
        nlp(TEXTS[0])
    with ThreadPoolExecutor(4) as pool:
        counts.update(pool.map(lambda text: nlp(text) and torch.get_num_threads(), TEXTS * 3))
    assert counts == {usual} == {torch.get_num_threads()}


def sent_to_a_worker(nlp, monkeypatch):
    monkeypatch.setattr(multiprocessing.context._tls, "spawning_popen", object(), raising=False)
    return bytes(multiprocessing.reduction.ForkingPickler.dumps(nlp.get_pipe("ewiser").model))


def test_a_worker_gets_the_models_address(nlp, monkeypatch):
    nlp("bank")
    assert len(sent_to_a_worker(nlp, monkeypatch)) < 4000


@pytest.mark.parametrize("change", ["trained", "deleted"])
def test_or_its_weights_if_they_are_not_there(make_nlp, tiny_model, tmp_path, change):
    source = shutil.copytree(tiny_model, tmp_path / "model")
    nlp = make_nlp(source=str(source))
    nlp("bank")
    train(nlp) if change == "trained" else shutil.rmtree(source)
    wanted = [senses_of(nlp(text)) for text in TEXTS]
    assert list(map(senses_of, nlp.pipe(TEXTS, n_process=2, batch_size=1))) == wanted
    assert list(map(senses_of, pickle.loads(pickle.dumps(nlp)).pipe(TEXTS))) == wanted
