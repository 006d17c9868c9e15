import numpy as np
import pytest

from spacy_ewiser.embeddings.imported import import_vectors
from spacy_ewiser.embeddings.propagation import propagated
from spacy_ewiser.embeddings.views import Space, fact_views
from spacy_ewiser.inventory.index import Index, SynsetFacts
from spacy_ewiser.util.errors import CorpusError

HYPERNYMS = {"animal": [], "cat": ["animal"], "dog": ["animal"], "fox": ["animal"], "run": []}
IDS = {name: f"0000000{n}-{'v' if name == 'run' else 'n'}" for n, name in enumerate(HYPERNYMS)}
KEYS = {"animal%1:03:00::": "animal", "cat%1:05:00::": "cat", "puss%1:05:00::": "cat"}
KEYS |= {"dog%1:05:00::": "dog", "fox%1:05:00::": "fox", "run%2:38:00::": "run"}
INDEX = Index.compile(
    [
        SynsetFacts(
            IDS[name], name, "", [name], {"hypernym": [IDS[a] for a in above]}, 6 * (name == "run")
        )
        for name, above in HYPERNYMS.items()
    ],
    [(key, IDS[name]) for key, name in KEYS.items()],
    [],
)
ROW = {name: INDEX.synset_rows[synset] for name, synset in IDS.items()}
LMMS = "cat%1:05:00:: 2 0 0\npuss%1:05:00:: 0 5 0\ndog%1:05:00:: 0 0 1\nnot%9:00:00:: 1 1 1\n"


def imported(folder, *texts, width=3, **options):
    for number, text in enumerate(texts):
        (folder / str(number)).write_text(text)
    return import_vectors([folder / str(n) for n in range(len(texts))], INDEX, width, **options)


def test_a_synset_is_the_centroid_of_its_unit_length_senses(tmp_path):
    found = imported(tmp_path, LMMS)
    assert found[[ROW["cat"], ROW["dog"]]].tolist() == [[0.5, 0.5, 0], [0, 0, 1]]


def test_every_format_gives_the_same_vectors(tmp_path):
    expected = imported(tmp_path, LMMS)
    for header in ("4 3\n", "3 4\r\n"):
        np.testing.assert_array_equal(imported(tmp_path, header + LMMS), expected)
    rows = [line.split() for line in LMMS.splitlines()]
    labels, vectors = [row[0] for row in rows], np.array([row[1:] for row in rows], dtype="f4")
    np.savez(tmp_path / "lmms.npz", labels=labels, vectors=vectors)
    np.testing.assert_array_equal(import_vectors([tmp_path / "lmms.npz"], INDEX, 3), expected)
    (tmp_path / "map").write_text("".join(f"w#{n}\t{key}\n" for n, key in enumerate(labels)))
    deconf = "4 3\n" + "".join(f"w#{n} {' '.join(row[1:])}\n" for n, row in enumerate(rows))
    np.testing.assert_array_equal(imported(tmp_path, deconf, key_map=tmp_path / "map"), expected)


def test_the_first_file_wins_and_svd_keeps_dot_products(tmp_path):
    assert imported(tmp_path, "dog%1:05:00:: 3 0 0", LMMS)[ROW["dog"]].tolist() == [1, 0, 0]
    whole, narrow = imported(tmp_path, LMMS), imported(tmp_path, LMMS, width=2)
    assert narrow.shape == (5, 2)
    np.testing.assert_allclose(narrow @ narrow.T, whole @ whole.T, atol=1e-6)


@pytest.mark.parametrize("bad", ["fox%1:05:00:: 1 2", "fox%1:05:00:: 1 2 x", "a 1 2 nan"])
def test_a_broken_line_is_named(tmp_path, bad):
    with pytest.raises(CorpusError, match="line 5"):
        imported(tmp_path, LMMS + bad)


def test_pickled_arrays_are_refused(tmp_path):
    np.savez(tmp_path / "v.npz", labels=np.array([{}], dtype=object), vectors=np.ones((1, 3)))
    with pytest.raises(CorpusError, match="plain arrays"):
        import_vectors([tmp_path / "v.npz"], INDEX, 3)


def test_propagation_goes_by_siblings_and_then_by_all():
    vectors = np.zeros((5, 1), dtype="f4")
    vectors[[ROW["cat"], ROW["dog"], ROW["animal"]], 0] = 1, 3, 8
    filled = propagated(vectors, INDEX)[:, 0]
    assert {name: filled[row] for name, row in ROW.items()} == pytest.approx(
        {"animal": 8, "cat": 1, "dog": 3, "fox": 2, "run": 4}
    )


def test_one_synset_goes_through_a_space_as_it_did_among_all():
    views = fact_views(INDEX) | {"text": np.random.default_rng(0).normal(size=(5, 6))}
    assert views["frames"][ROW["run"]].nonzero()[0].tolist() == [1, 2]
    assert views["lexname"][ROW["run"]].argmax() == 38
    space = Space.fit(views, dict.fromkeys(views, 0.5), 3)
    alone = space.embed({name: view[2:3] for name, view in views.items()})
    np.testing.assert_allclose(alone, space.embed(views)[2:3], atol=1e-6)
