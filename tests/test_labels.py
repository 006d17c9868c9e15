"""Users' own labels: `ewiser convert` and `ewiser finetune`."""

import json

import pytest
import spacy
from conftest import senses_of
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import DocBin

from spacy_ewiser import Synset
from spacy_ewiser.cli.main import main
from spacy_ewiser.inventory.index import shipped_index
from spacy_ewiser.inventory.names import SynsetNames
from spacy_ewiser.pipeline import records

NAMES = SynsetNames(shipped_index())
SHORE, FIRM = "09213565-n", "08420278-n"


def line(text, word, label, **fields):
    start = text.index(word)
    span = {"start": start, "end": start + len(word), "label": label, **fields}
    return json.dumps({"text": text, "spans": [span]})


def converted(path, model, *options):
    out = path.with_name("out.spacy")
    assert main(["convert", str(path), "-o", str(out), "--model", str(model), *options]) == 0
    docs = DocBin().from_disk(out).get_docs(spacy.blank("en").vocab)
    return [
        (" ".join(doc[t].text for t in label.tokens), label.answers)
        for doc in docs
        for label in records.read_all(doc)
    ]


@pytest.fixture
def labels(tmp_path):
    def write(*lines):
        (tmp_path / "labels.jsonl").write_text("\n".join(lines))
        return tmp_path / "labels.jsonl"

    return write


@pytest.mark.parametrize(
    "name",
    ["bank%1:14:00::", "bank.n.02", "Bank.N.2", "depository financial institution.n.01"]
    + [FIRM, "wn:08420278n", "n08420278", "8420278", Synset(FIRM).ili],
)
def test_each_way_to_name_a_synset(name):
    assert NAMES.resolve(name) == [FIRM]


@pytest.mark.parametrize("name", ["", "bank", "bank.n.00", "bank.n.11", "i0", "i117660", "1-n"])
def test_what_names_no_synset(name):
    assert NAMES.resolve(name) == []


@given(st.text())
def test_any_text_resolves_to_real_synsets_or_to_none(name):
    assert all(map(Synset, NAMES.resolve(name)))


def test_every_numbered_name_is_nltks(wordnet):
    for lemma, by_pos in list(wordnet._lemma_pos_offset_map.items())[::7]:
        for pos, offsets in by_pos.items():
            for number, offset in enumerate(offsets, start=1):
                (found,) = NAMES.resolve(f"{lemma}.{pos}.{number:02}")
                assert int(found[:8]) == offset, (lemma, pos, number)


def test_jsonl(labels, tiny_model):
    path = labels(
        line("🙂 The banks shut.", " banks", ["bank.n.02", SHORE]),
        "",
        line("They turned the offer down.", "turned the offer down", "turn_down.v.01"),
        json.dumps({"text": "No labels.", "spans": []}),
    )
    turn_down = NAMES.resolve("turn_down.v.01")
    assert converted(path, tiny_model) == [("banks", (FIRM, SHORE)), ("turned down", (*turn_down,))]


def test_raganato_and_ufsac(corpus, tiny_model):
    ufsac = corpus.with_name("ufsac.xml")
    ufsac.write_text("""<corpus><document><paragraph><sentence>
        <word surface_form="The" /><word surface_form="river" wn30_key="river%1:17:00::" />
        <word surface_form="interest_rates" wn30_key="interest_rate%1:21:00::" />
        <word surface_form="banked" wn30_key="bank%2:40:00::;bank%2:40:02::" />
        </sentence></paragraph></document></corpus>""")
    found = converted(corpus, tiny_model)
    assert [(text, len(senses)) for text, senses in found] == [
        ("river", 1),
        ("interest rates", 1),
        ("banked", 2),
    ]
    assert converted(ufsac, tiny_model) == found


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (line("The bank.", "bank", "bank.n.99"), "'bank.n.99' is no sense key"),
        (line("The bank.", "bank", "river%1:17:00::"), "is not a sense of 'bank'"),
        (line("The bank.", "ank", FIRM), "only part of 'bank'"),
        (line("The bank.", " ", FIRM), "holds no word"),
        (line("The bank.", "bank", FIRM, end=99), "no span of 9 characters"),
        (line("The bank.", "bank", FIRM, start="4"), "needs a number"),
        (line("The bank.", "bank", None), "and a label"),
        (line("A bank.", "bank", FIRM).replace('"label"', '"text": "x", "label"'), "not 'x'"),
    ],
)
def test_a_bad_label_is_reported_with_its_line(labels, tiny_model, capsys, bad, cause):
    path = labels(line("A bank.", "bank", SHORE), bad)
    out = path.with_name("model")
    assert main(["finetune", str(path), "-o", str(out), "--model", str(tiny_model)]) == 1
    (error,) = capsys.readouterr().err.splitlines()
    assert f"{path}, line 2" in error and cause in error and not out.exists()
    assert converted(path, tiny_model, "--skip-bad") == [("bank", (SHORE,))]
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize(
    "bad", ["{", "[]", '{"text": 1, "spans": []}', '{"text": "a"}', "[" * 9999]
)
def test_a_bad_record_is_never_skipped(labels, tiny_model, capsys, bad):
    path = labels(line("A bank.", "bank", SHORE), bad)
    assert main(["convert", str(path), "-o", f"{path}.spacy", "--skip-bad"]) == 1
    assert f"{path}, line 2" in capsys.readouterr().err


def test_labels_that_contradict_or_have_no_instance(labels, corpus, tiny_model, capsys):
    spans = [{"start": 2, "end": 6, "label": label} for label in (SHORE, SHORE, FIRM)]
    converted(labels(json.dumps({"text": "A bank.", "spans": spans})), tiny_model, "--skip-bad")
    assert capsys.readouterr().err.count("already has another label") == 1
    with corpus.with_name("tiny.gold.key.txt").open("a") as gold:
        gold.write("d9 bank%1:14:00::\n")
    converted(corpus, tiny_model, "--skip-bad")
    assert "tiny.gold.key.txt, line 4" in capsys.readouterr().err


def test_finetuning_moves_the_labelled_word_and_not_others(labels, tiny_model, nlp, make_nlp):
    text, out = "The glass.", labels().with_name("model")
    wanted = [s for s, _ in nlp(text)[1]._.senses if s.id[-1] == nlp(text)[1]._.synset_id[-1]][-1]
    path = labels(*[line(text, "glass", wanted.id)] * 100)
    assert main(["finetune", str(path), "-o", str(out), "--model", str(tiny_model)]) == 0
    tuned = make_nlp(source=str(out))
    assert nlp(text)[1]._.synset != wanted == tuned(text)[1]._.synset
    (_, _, before), (_, _, after) = (senses_of(n("interest"))[0] for n in (nlp, tuned))
    assert dict(after) == pytest.approx(dict(before), abs=0.01)


def test_a_folder_that_is_not_a_model_is_left_alone(labels, capsys):
    path = labels(line("A bank.", "bank", SHORE))
    assert main(["finetune", str(path), "-o", str(path.parent)]) == 1
    assert "is not a model" in capsys.readouterr().err
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(("count", "told"), [(2, "Of 2 labels, too few"), (60, "Of 12 held-out")])
def test_finetuning_says_what_it_changed(labels, tiny_model, nlp, capsys, count, told):
    best, *others = (synset.id for synset, _ in nlp("A glass.")[1]._.senses if synset.pos() == "n")
    for label, before in ((best, told.split()[1]), (others[0], "0")):
        path = labels(*[line("A glass.", "glass", label)] * count)
        assert main(["finetune", str(path), "-o", f"{path}.out", "--model", str(tiny_model)]) == 0
        messages = capsys.readouterr().err
        assert told in messages and f"it got {before} right before" in messages
    assert count == 2 or "and 12 after" in messages
