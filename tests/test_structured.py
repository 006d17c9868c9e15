import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_ewiser.heads.heads import MEAN
from spacy_ewiser.heads.linear import Linear, RoughProduct
from spacy_ewiser.heads.networks import PaperHead, ResidualHead
from spacy_ewiser.heads.structured import StructuredOutput, quantise
from spacy_ewiser.inventory.lexicon import Lexicon
from spacy_ewiser.training.row_adam import RowAdam
from spacy_ewiser.util.ragged import Ragged
from spacy_ewiser.wsd.second_pass import FirstPass, evidence


def test_candidates_only_logits_match_the_dense_formula_in_values_and_gradients(tiny_index):
    torch.manual_seed(0)
    size, adjacency = len(tiny_index), tiny_index.adjacency(["hypernym"])
    adjacency.data *= np.random.default_rng(0).uniform(0.5, 2, adjacency.nnz).astype("f4")
    scales = torch.rand(size) + 0.5
    output = StructuredOutput(torch.randn(size, 6), scales, adjacency).requires_grad_()
    head = ResidualHead(tiny_index, output, 4, 4)
    choices = Lexicon(tiny_index).choices
    rows = [choices("bank")[0], choices("glasses")[0], choices("bank")[1], choices("bank")[0]]
    candidates = Ragged.of(rows, 2)
    h = torch.randn(len(rows), 6, requires_grad=True)

    dense_o = output.vectors.detach().clone().requires_grad_()
    dense_a = torch.tensor(adjacency.toarray(), requires_grad=True)
    z = h @ (dense_o * scales[:, None]).T
    expected = (z @ dense_a.T + z)[candidates.owners, head.synsets(candidates)]
    found = head.logits(h, candidates)
    torch.testing.assert_close(found, expected)

    upstream = torch.randn(len(found))
    d_h, d_o, d_a = torch.autograd.grad(expected, (h, dense_o, dense_a), upstream)
    gradients = torch.autograd.grad(found, (h, output.vectors, output.edge_weights), upstream)
    gradients = tuple(gradient.to_dense() for gradient in gradients)
    assert d_a[adjacency.nonzero()].abs().sum() > 0
    torch.testing.assert_close(gradients, (d_h, d_o, d_a[adjacency.nonzero()]))


def test_each_of_n_neighbours_weighs_one_nth(tiny_index):
    adjacency = tiny_index.adjacency(["hypernym"]).toarray()
    assert set(adjacency.ravel()) == {0, 0.5}
    assert sorted(adjacency.sum(axis=1)) == [0, 0] + [1] * (len(tiny_index) - 2)
    assert tiny_index.adjacency(["antonym"]).nnz == 0
    with pytest.raises(ValueError, match="hypernyms"):
        tiny_index.adjacency(["hypernyms"])


def test_quantised_rows_are_within_half_a_step():
    vectors = np.random.default_rng(0).normal(size=(5, 40)) * [[0], [1e-3], [1], [1], [50]]
    rows, scales = (tensor.numpy() for tensor in quantise(vectors))
    assert (abs(rows * scales[:, None] - vectors) <= 0.501 * scales[:, None]).all()


@given(st.integers(0, 400), st.integers(0, 1000))
@settings(max_examples=8)
def test_topic_features_match_their_definitions(tiny_index, units, seed):
    random, choices = np.random.default_rng(seed), Lexicon(tiny_index).choices
    lemmas = random.choice(["bank", "glass", "river"], units)
    rows = Ragged.of([choices(lemma)[0] for lemma in lemmas], 2)
    synsets, places = (
        tiny_index.sense_synsets[rows.data[:, 0]],
        random.integers(1, 5, units).cumsum(),
    )
    outputs, inputs = (
        random.normal(size=(len(tiny_index), 4))[synsets],
        random.normal(size=(units, 3)),
    )
    chances = random.random(len(synsets)) / 10
    directions, vectors = (torch.tensor(table, dtype=torch.float32) for table in (outputs, inputs))
    first = FirstPass(rows, torch.nn.functional.normalize(directions), chances, vectors, places)
    found = evidence(tiny_index, first, mean_reach=10)[:, MEAN:]

    assert found.shape == (len(synsets), 3)
    outputs, inputs = (t / np.linalg.norm(t, axis=1, keepdims=True) for t in (outputs, inputs))
    for candidate in np.flatnonzero(rows.lengths[rows.owners] > 1)[::97]:
        unit = rows.owners[candidate]
        cosines = np.bincount(rows.owners, chances * (outputs @ outputs[candidate]))
        away, is_other = abs(places - places[unit]), np.arange(units) != unit
        is_kin = (lemmas != lemmas[unit]) & (away <= 250)
        likeness = (inputs @ inputs[unit]).clip(0) ** 2 * (lemmas == lemmas[unit]) * is_other
        votes = np.bincount(rows.owners, chances * (synsets == synsets[candidate]))
        expected = [
            (cosines * is_other)[away <= 10].mean(),
            np.log1p((cosines.clip(0) ** 3 / (1 + away / 10))[is_kin].sum() / 0.05),
            likeness @ votes / (likeness.sum() + 0.5),
        ]
        np.testing.assert_allclose(found[candidate], expected, atol=1e-5)


def test_a_closure_reaches_every_ancestor(tiny_index):
    step = tiny_index.adjacency(["hypernym"]).toarray() > 0
    reached = np.linalg.matrix_power(step | np.eye(len(step), dtype=bool), len(step)) @ step
    closure = tiny_index.adjacency(["hypernym*"]).toarray()
    assert reached.sum() > step.sum()
    np.testing.assert_allclose(closure, reached / np.maximum(reached.sum(1, keepdims=True), 1))


def test_the_papers_network_and_full_softmax_are_its_equations(tiny_index):
    torch.manual_seed(0)
    size, adjacency = len(tiny_index), tiny_index.adjacency(["hypernym"])
    output = StructuredOutput(torch.randn(size, 6), torch.ones(size), adjacency)
    head, inputs = PaperHead(tiny_index, output, 4, 6), 3 * torch.randn(5, 4) + 1
    head.randomise()
    senses = np.arange(5) * 3
    candidates = Ragged(np.column_stack([senses, [0] * 5, [1] * 5]), np.arange(6))

    normalised = (inputs - inputs.mean(0)) / inputs.std(0, correction=0)
    z = torch.nn.functional.silu(head.hidden(normalised)) @ output.vectors.T
    q = z @ torch.tensor(adjacency.toarray()).T + z
    expected = torch.nn.functional.cross_entropy(q, torch.tensor(head.synsets(candidates)).long())
    found = head.loss(head.queries(inputs), candidates, np.zeros(5), None, (0, 1))
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=0)


def test_row_adam_is_sparse_adam():
    ours, theirs = (torch.nn.Parameter(torch.arange(12.0).view(4, 3)) for _ in range(2))
    optimisers = RowAdam(ours, 0.1), torch.optim.SparseAdam([theirs], 0.1)
    for rows in ([0, 2], [3, 0, 3], [0, 1, 2, 3], [1]):
        for table, optimiser in zip((ours, theirs), optimisers, strict=True):
            optimiser.zero_grad()
            torch.nn.functional.embedding(
                torch.tensor(rows), table, sparse=True
            ).sin().sum().backward()
            optimiser.step()
        torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=0)


@pytest.mark.parametrize("shape", [(0, 5), (3, 5), (7, 5), (70, 5), (3, 2, 5)])
@pytest.mark.parametrize("bias", [True, False])
def test_the_quick_linear_layer_is_torchs(shape, bias):
    layer, inputs = Linear(5, 3, bias), torch.randn(shape)
    layer.randomise()
    expected = torch.nn.functional.linear(inputs, layer.weight, layer.bias).detach()
    with torch.inference_mode():
        torch.testing.assert_close(layer(inputs), expected)


@given(st.integers(0, 99), st.integers(1, 100))
@settings(max_examples=10)
def test_a_rows_product_is_the_same_beside_any_others(start, count):
    torch.manual_seed(0)
    layer, inputs = Linear(1024, 96), torch.randn(200, 1024)
    layer.randomise()
    with torch.inference_mode():
        assert torch.equal(
            layer(inputs[start : start + count]), layer(inputs)[start : start + count]
        )


def test_a_rough_product_is_within_a_few_hundredths():
    torch.manual_seed(0)
    table, inputs = torch.randn(300, 256), 50 * torch.randn(7, 256)
    exact = inputs @ table.T
    assert (RoughProduct(table)(inputs) - exact).std() < 0.02 * exact.std()
