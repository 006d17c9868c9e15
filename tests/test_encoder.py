import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import pytest
import spacy
import torch
from conftest import TEXTS
from huggingface_hub import constants
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from transformers import AutoModel, AutoTokenizer, BertConfig, BertModel

from spacy_ewiser.encoders import cache, int8_graph
from spacy_ewiser.encoders.backends import OnnxBackend, TorchBackend
from spacy_ewiser.encoders.checkpoint import keep_copy, pinned
from spacy_ewiser.encoders.protocol import EncoderOptions
from spacy_ewiser.encoders.transformer import TransformerEncoder
from spacy_ewiser.heads.linear import RoughProduct
from spacy_ewiser.pipeline.docs import select
from spacy_ewiser.util.errors import EncoderError
from spacy_ewiser.util.files import write_together
from spacy_ewiser.util.onnx_runtime import int8_weights

WORDS = [select(doc).words for doc in spacy.blank("en").pipe(TEXTS)]


def cosines(a, b):
    return (a * b).sum(1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)


@pytest.fixture
def empty_cache(tmp_path, monkeypatch, private_cache):
    monkeypatch.setenv("EWISER_CACHE", str(tmp_path))
    return tmp_path


def test_a_word_is_the_mean_of_its_pieces_in_the_summed_layers(tiny_spec):
    inputs = AutoTokenizer.from_pretrained(tiny_spec.name)(" Rivers flow", return_tensors="pt")
    states = AutoModel.from_pretrained(tiny_spec.name)(**inputs, output_hidden_states=True)
    pieces = (states.hidden_states[2] + states.hidden_states[3])[0].detach().numpy()
    owners = np.array(inputs.word_ids())
    words = select(spacy.blank("en")("Rivers flow")).words
    (found,) = TransformerEncoder(tiny_spec, EncoderOptions("float32")).encode([words])
    # A piece that is only the space before a word is not part of the word.
    real = np.array([token != "Ġ" for token in inputs.tokens()])
    expected = [pieces[(owners == word) & real].mean(0) for word in (0, 1)]
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_a_lead_is_read_before_each_window_and_gets_no_vector(tiny_spec):
    spec, nlp = replace(tiny_spec, lead=" the"), spacy.blank("en")
    (led,) = TransformerEncoder(spec, EncoderOptions("float32")).encode(
        [select(nlp("river bank")).words]
    )
    (plain,) = TransformerEncoder(tiny_spec, EncoderOptions("float32")).encode(
        [select(nlp("the river bank")).words]
    )
    np.testing.assert_allclose(led, plain[1:], atol=1e-5)
    windows = TransformerEncoder(spec).layout(WORDS[2]).windows
    assert len(windows) > 1 and len({w[1] for w in windows}) == 1
    assert max(map(len, windows)) <= spec.window


def test_int8_is_close_to_float32(tiny_spec):
    fast, exact = (
        np.concatenate(list(TransformerEncoder(tiny_spec, EncoderOptions(p)).encode(WORDS)))
        for p in ("int8", "float32")
    )
    assert not np.array_equal(fast, exact)
    assert cosines(fast, exact).min() > 0.999


def test_the_graph_also_matches_bert(tmp_path):
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_attention_heads": 4, "intermediate_size": 64}
    module = BertModel(
        BertConfig(vocab_size=50, num_hidden_layers=2, initializer_range=0.1, **sizes)
    )
    for weights in module.eval().requires_grad_(False).parameters():
        weights += 0.05 * torch.randn_like(weights)  # biases and norms start as constants
    graph, files = int8_graph.convert(module, (1, 2), [1, 2, 3, 4])
    write_together(tmp_path, files | {"graph": graph})
    backends = OnnxBackend(tmp_path / "graph", 2), TorchBackend(module, (1, 2))
    fast, exact = (np.concatenate(list(b.map([[1, 2, 3], list(range(40))]))) for b in backends)
    assert cosines(fast, exact).min() > 0.999


@given(st.lists(st.lists(st.integers(0, 300), min_size=2, max_size=6), min_size=2, max_size=40))
@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_windows_that_share_a_call_get_what_they_get_alone(tiny_spec, windows):
    _, backend = TransformerEncoder(tiny_spec, EncoderOptions(threads=2)).load()
    backend._CHUNK_PIECES, backend._CALL_PIECES = 50, 12
    for window, together in zip(windows, backend.map(windows), strict=True):
        np.testing.assert_array_equal(together, next(backend.map([window])))


@pytest.mark.parametrize("precision", ["int8", "float32"])
def test_layers_apart_sum_to_the_usual_vectors(tiny_spec, precision):
    summed, apart = (
        next(
            TransformerEncoder(replace(tiny_spec, apart=a), EncoderOptions(precision)).encode(WORDS)
        )
        for a in (False, True)
    )
    np.testing.assert_allclose(sum(np.split(apart, 2, axis=1)), summed, atol=1e-5)


def test_onnx_runtimes_telemetry_is_turned_off(tiny_spec, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    next(TransformerEncoder(tiny_spec).encode(WORDS))
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"


def test_special_pieces_in_a_text_are_text(tiny_spec):
    doc = spacy.tokens.Doc(spacy.blank("en").vocab, words=["</s>", "<mask>", "<pad>"])
    (window,) = TransformerEncoder(tiny_spec).layout(select(doc).words).windows
    assert min(window[1:-1]) > 4


def test_two_first_runs_convert_once(tiny_spec, empty_cache, monkeypatch):
    calls, convert = [], int8_graph.convert
    monkeypatch.setattr(int8_graph, "convert", lambda *args: calls.append(1) or convert(*args))
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(cache.converted, [tiny_spec] * 2)
    assert first == second and len(calls) == 1


def test_an_interrupted_conversion_is_done_again(tiny_spec, empty_cache):
    folder = cache.converted(tiny_spec)
    (folder / cache.GRAPH_FILE).rename(folder / f".{cache.GRAPH_FILE}.0.partial")
    assert len(next(TransformerEncoder(tiny_spec).encode(WORDS))) == len(WORDS[0])
    assert not list(folder.glob(".*"))


@pytest.mark.parametrize("name", [cache.GRAPH_FILE, cache.TOKENIZER_FILE, "embeddings.bin"])
@pytest.mark.parametrize("kept", [0.5, 1])
def test_a_damaged_cache_is_converted_again(tiny_spec, empty_cache, name, kept):
    wanted, file = (
        next(TransformerEncoder(tiny_spec).encode(WORDS)),
        cache.converted(tiny_spec) / name,
    )
    data = bytearray(file.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 500] = bytes(500)
    file.write_bytes(data[: int(kept * len(data))])
    np.testing.assert_array_equal(next(TransformerEncoder(tiny_spec).encode(WORDS)), wanted)
    assert len(file.read_bytes()) == len(data) and file.read_bytes() != data


def test_no_pair_of_products_can_pass_16_bits(tiny_spec):
    graph = onnx.load(cache.converted(tiny_spec) / cache.GRAPH_FILE).graph
    tables = {table.name: onnx.numpy_helper.to_array(table) for table in graph.initializer}
    weights = [tables[node.input[1]] for node in graph.node if "MatMulInteger" in node.op_type]
    assert 255 * max(np.abs(w[::2].astype(int) + w[1::2]).max() for w in weights) < 2**15


def test_one_changed_weight_is_refused(tiny_spec, tmp_path, empty_cache):
    spec, folder = pinned(tiny_spec), shutil.copytree(tiny_spec.name, tmp_path / "copy")
    module = AutoModel.from_pretrained(folder)
    module.encoder.layer[0].output.dense.weight.data[0, 1] += 1
    module.save_pretrained(folder)
    TransformerEncoder(replace(tiny_spec, name=str(folder))).load()  # its samples are as they were
    with pytest.raises(EncoderError, match="wrong checksum"):
        TransformerEncoder(replace(spec, name=str(folder))).load()


def test_the_hub_is_asked_for_the_pinned_revision_and_then_for_its_latest(tiny_spec, monkeypatch):
    asked = []

    def download(name, revision=None, **_):
        asked.append(revision)
        assert 1000 * constants.HF_HUB_ETAG_TIMEOUT < 2**31  # as poll() needs
        if revision:
            raise OSError("not on this mirror")
        return tiny_spec.name

    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 1_500_000_000)
    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    TransformerEncoder(
        replace(tiny_spec, name="nobody/nothing", revision="abc"), EncoderOptions("float32")
    ).load()
    assert asked == ["abc", None]


def test_other_weights_are_refused(tiny_spec, other_encoder, empty_cache):
    with pytest.raises(EncoderError, match="not the encoder"):
        TransformerEncoder(replace(tiny_spec, name=other_encoder)).load()


def test_a_missing_encoder_says_what_to_do_and_a_copy_mends_it(tiny_spec, empty_cache, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    spec = replace(tiny_spec, name="nobody/nothing")
    with pytest.raises(EncoderError, match="ewiser download --from"):
        TransformerEncoder(spec).load()
    keep_copy(spec, Path(tiny_spec.name))
    assert len(next(TransformerEncoder(spec, EncoderOptions("float32")).encode(WORDS))) == len(
        WORDS[0]
    )


def test_the_largest_inputs_saturate_no_product():
    torch.manual_seed(0)
    table, ones = torch.randn(64, 100).abs(), torch.ones(3, 100)
    rows, scales = int8_weights(table)
    exact = ones @ (rows * scales[:, None]).T
    torch.testing.assert_close(RoughProduct(table)(ones), exact, rtol=1e-4, atol=0)
