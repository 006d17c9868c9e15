import pytest
import spacy
from spacy.training import Example

from spacy_ewiser.corpora import raganato
from spacy_ewiser.corpora.document import Mention
from spacy_ewiser.evaluation import significance
from spacy_ewiser.evaluation.report import as_keys, report
from spacy_ewiser.inventory.index import shipped_index
from spacy_ewiser.pipeline import records
from spacy_ewiser.pipeline.metrics import score_examples
from spacy_ewiser.util.metrics import calibration_error, score_answers
from spacy_ewiser.wsd.reading import Reading


def test_any_gold_sense_is_right_and_several_answers_share_a_point():
    gold = {"a": ["x", "y"], "b": ["x"], "c": ["x"], "d": ["x"]}
    score = score_answers(gold, {"a": ["y"], "b": ["x", "z"], "c": ["z"], "other": ["x"]})
    assert score == pytest.approx((1.5 / 3, 1.5 / 4, 3 / 7))


def test_calibration_error():
    chances, right = [0.25] * 4 + [1.0] * 4, [True] + [False] * 3 + [True] * 3 + [False]
    assert calibration_error(chances, right) == pytest.approx(0.25 / 2)


def test_the_pipeline_scorer():
    predicted, reference = spacy.blank("en").pipe(["a b c d e f"] * 2)
    label = Reading.label
    records.replace_all(
        predicted, [label([0], ["y"]), label([1], ["x"]), label([3], ["x"]), label([4, 5], ["x"])]
    )
    truth = [label([0], ["x", "y"]), label([1, 2], ["z"]), Reading((3,), reason="name")]
    records.replace_all(reference, truth)
    scores = score_examples([Example(predicted, reference)])
    assert (scores["sense_f"], scores["has_sense_f"], scores["multiword_f"]) == (0.5, 0.8, 0)


@pytest.mark.parametrize(
    ("system", "overall", "unseen"),
    [("ewiser", 78.3, 65.8), ("esc", 80.7, 76.3), ("bem", 79.0, 68.0), ("lmms", 75.4, 63.5)],
)
def test_published_answers_get_their_published_scores(data, system, overall, unseen):
    index = shipped_index()
    documents = raganato.read_corpus(data / "english/ALL/ALL.data.xml", index.key_synsets)
    answers = raganato.read_keys(data / f"english/predictions/{system}.key.txt")
    rows = report("ALL", raganato.instances(documents), answers, index)
    assert [rows[name].instances for name in ("ALL", "No15", "No15-")] == [7253, 6231, 769]
    assert round(100 * rows["ALL"].first_sense.f1, 1) == 65.2
    assert [round(100 * rows[name].score.f1, 1) for name in ("ALL", "No15-")] == [overall, unseen]


def test_the_right_synset_by_way_of_another_lemma_is_right():
    index = shipped_index()
    instances = [Mention((), lemma="spectacles", id=name) for name in ("a", "b", "unanswered")]
    readings = {
        name: Reading.label([0], [index.key_synsets[key]], key)
        for name, key in (("a", "glasses%1:06:00::"), ("b", "glass%1:27:00::"))
    }
    assert as_keys(instances, readings, index) == {
        "a": ("spectacles%1:06:00::",),
        "b": ("glass%1:27:00::",),
    }


def test_the_interval_and_the_paired_test():
    instances = [Mention((), ("right",), id=str(n)) for n in range(400)]
    ours = {unit.id: ("right" if n < 200 else "wrong",) for n, unit in enumerate(instances)}
    # A share of 0.5 in 400 has a standard error of 0.025.
    assert significance.interval(instances, ours) == pytest.approx([0.451, 0.549], abs=0.004)
    theirs = ours | dict.fromkeys("01234", ("wrong",))
    assert significance.paired_p_value(instances, ours, theirs) == pytest.approx(2 / 2**5)
    assert significance.paired_p_value(instances, ours, ours) == 1
    low, high = significance.interval(instances, ours, theirs)
    assert 0 < low < 5 / 400 < high < 0.03
