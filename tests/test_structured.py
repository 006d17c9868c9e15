import numpy as np
import pytest
import torch

from spacy_ewiser.heads.senses import SenseHead
from spacy_ewiser.heads.structured import StructuredOutput, quantise
from spacy_ewiser.heads.topic import topic_agreement
from spacy_ewiser.inventory.lexicon import Lexicon
from spacy_ewiser.ragged import Ragged


def test_candidates_only_logits_match_the_dense_formula_in_values_and_gradients(tiny_index):
    torch.manual_seed(0)
    size, adjacency = len(tiny_index), tiny_index.adjacency(["hypernym"])
    adjacency.data *= np.random.default_rng(0).uniform(0.5, 2, adjacency.nnz).astype("f4")
    scales = torch.rand(size) + 0.5
    output = StructuredOutput(torch.randn(size, 6), scales, adjacency).requires_grad_()
    head = SenseHead(tiny_index, output, 4, 4)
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


def test_topic_agreement_is_the_mean_cosine_with_the_senses_nearby():
    outputs = torch.tensor([[2.0, 0], [0, 3], [1, 0], [0, 1], [0, 5]])
    chances = torch.tensor([0.5, 0.5, 0.75, 0.25, 1])
    found = topic_agreement(outputs, chances, np.array([0, 0, 1, 1, 2]), np.array([0, 2, 9]), 2)
    assert found.tolist() == [0.75 / 2, 0.25 / 2, 0.5 / 2, 0.5 / 2, 0]
