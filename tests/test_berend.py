"""The sparse codes and the measures of Berend's paper, against references."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array
from sklearn.linear_model import Lasso
from sklearn.metrics import v_measure_score
from torch.nn.functional import normalize

from spacy_ewiser.heads.lmms.lasso import Coder, learn_atoms
from spacy_ewiser.heads.lmms.networks import CentroidHead
from spacy_ewiser.heads.lmms.pmi import positive_pmi
from spacy_ewiser.heads.structured import StructuredOutput, quantise
from spacy_ewiser.util.metrics import neighbour_accuracy, rank_biased_overlaps, v_measure


@given(st.integers(0, 1000), st.sampled_from([0.02, 0.05, 0.5, 2]), st.sampled_from([0, 1.5]))
@settings(max_examples=15)
def test_sparse_codes_are_the_lassos(seed, penalty, likeness):
    torch.manual_seed(seed)
    atoms, vectors = (normalize(torch.randn(rows, 48) + likeness) for rows in (150, 6))
    reference = Lasso(penalty / 48, fit_intercept=False, positive=True, tol=1e-9, max_iter=10**5)
    expected = reference.fit(atoms.T.double(), vectors.T.double()).coef_
    np.testing.assert_allclose(Coder(atoms, penalty, 1e-4)(vectors), expected, atol=2e-3)
    np.testing.assert_allclose(Coder(atoms, penalty)(vectors), expected, atol=0.03)


@given(st.integers(0, 1000), st.sampled_from([0, 1.5, 40]), st.sampled_from([0.01, 0.2]))
@settings(max_examples=15)
def test_no_atom_passes_the_tolerance_however_alike_they_are(seed, likeness, tolerance):
    torch.manual_seed(seed)
    atoms, vectors = (normalize(torch.randn(rows, 16) + likeness) for rows in (60, 9))
    atoms = torch.cat([atoms, atoms, normalize(atoms + 1e-4 * torch.randn_like(atoms))])
    codes = Coder(atoms, 0.02, tolerance)(vectors)
    slopes = (vectors - codes @ atoms) @ atoms.T / 0.02 - 1
    assert codes.min() >= 0 and slopes.max() < tolerance + 0.005
    assert slopes[codes > 0].abs().max() < 0.005


def test_repeated_atoms_and_empty_input():
    coder = Coder(torch.eye(3).repeat(2, 1), 0.1)
    codes = coder(torch.tensor([[1.0, -1, 0.5], [0, 0, 0]]))
    torch.testing.assert_close(codes @ coder.atoms, torch.tensor([[0.9, 0, 0.4], [0, 0, 0]]))
    assert coder(torch.zeros(0, 3)).shape == (0, 6)


def test_a_learned_dictionary_finds_the_atoms_that_made_the_data():
    torch.manual_seed(0)
    true = normalize(torch.randn(20, 32))
    vectors = (torch.rand(2000, 20) * (torch.rand(2000, 20) < 0.2)) @ true
    closeness = [
        (true @ d.T).amax(1).mean()
        for d in (normalize(vectors[:30]), learn_atoms(vectors, 30, 0.1))
    ]
    assert closeness[0] < 0.8 and closeness[1] > 0.9


def test_pmi():
    sums = csr_array(np.array([[3.0, 1], [0, 4]]))
    plain = np.array([[np.log(2), 0], [0, np.log(1.6)]])
    np.testing.assert_allclose(positive_pmi(sums, False).toarray(), plain, rtol=1e-6)
    normalised = plain / -np.log([[3 / 8, 1 / 8], [1e-9, 1 / 2]])
    np.testing.assert_allclose(positive_pmi(sums, True).toarray(), normalised, rtol=1e-6)


def test_against_vectors_twice_as_wide_a_word_is_written_twice(tiny_index):
    random = np.random.default_rng(0)
    synsets, word = random.normal(size=(len(tiny_index), 8)), random.normal(size=(1, 4))
    head = CentroidHead(
        tiny_index, StructuredOutput(*quantise(synsets), tiny_index.adjacency([])), 4, 0
    )
    head.to_unit_rows()
    cosines = normalize(torch.tensor(np.tile(word, 2))) @ normalize(torch.tensor(synsets)).T
    np.testing.assert_allclose(
        head.all_logits(head.queries(torch.tensor(word).float())), cosines, atol=0.01
    )


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 6)), min_size=1))
def test_v_measure_is_scikit_learns(pairs):
    labels, clusters = np.array(pairs).T
    assert v_measure(labels, clusters) == pytest.approx(v_measure_score(labels, clusters), abs=1e-9)


def test_rank_biased_overlap_by_its_definition():
    """(X_k / k)·p^k + (1 − p)/p · Σ (X_d / d)·p^d, where X_d is the overlap at depth d."""
    overlaps = rank_biased_overlaps(np.array([[1, 2, 3], [2, 1, 3], [1, 7, 8], [4, 5, 6]]), 0.5)
    swapped = 1 * 0.125 + (0 * 0.5 + 1 * 0.25 + 1 * 0.125)
    first_only = 0.125 / 3 + (1 * 0.5 + 0.25 / 2 + 0.125 / 3)
    np.testing.assert_allclose(overlaps[0], [1, swapped, first_only, 0])
    np.testing.assert_allclose(overlaps, overlaps.T)


def test_neighbours_that_tie_share_the_vote():
    similarities = np.array([[1, 0.5, 0.5], [0.5, 1, 0.1], [0.5, 0.1, 1]])
    assert neighbour_accuracy(similarities, np.array(["a", "a", "b"])) == pytest.approx(1.5 / 3)
