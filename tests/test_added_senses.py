import json
import pickle
import shutil

import pytest
import spacy
from conftest import senses_of
from spacy.tokens import Doc, DocBin

from spacy_ewiser import EwiserError, Synset, render
from spacy_ewiser.adapt.senses_file import read_senses
from spacy_ewiser.cli.main import main
from spacy_ewiser.wsd.bundle import Bundle

TABLE = """lemmas\tpos\tgloss\texamples\thypernym
selfie|self portrait\tnoun\ta photo <b>of</b> oneself\tShe took a selfie.|Nice selfie!\tglass.n.02
bank\tn\ta store of seeds
blog\tverb\twrite online
"""


def add(table, start, out):
    path = out.with_name("senses.tsv")
    path.write_text(table)
    return main(["add-senses", str(path), "-o", str(out), "--model", str(start)])


@pytest.fixture
def model(tiny_model, tmp_path):
    assert add(TABLE, tiny_model, tmp_path / "model") == 0
    return tmp_path / "model"


def test_an_added_sense_answers_like_a_synset(model, make_nlp):
    doc = make_nlp(source=str(model))("selfies , self portrait , blogged")
    selfie = doc[0]._.synset
    assert (selfie.name(), selfie.pos(), selfie.ili) == ("selfie.n.01", "n", None)
    assert selfie.definition() == "a photo <b>of</b> oneself"
    assert selfie.examples() == ["She took a selfie.", "Nice selfie!"]
    assert selfie.hypernyms() == [Synset("03438257-n")]
    assert doc[0]._.sense_key.startswith("selfie%1:06:")
    assert doc[2]._.synset == doc[3]._.synset == selfie == pickle.loads(pickle.dumps(selfie))
    assert doc[5]._.synset.name() == "blog.v.01"
    assert "&lt;b&gt;of" in str(render(doc[:1]))
    with pytest.raises(EwiserError, match="NLTK does not know"):
        selfie.lemmas()


def test_it_competes_with_wordnets_senses_and_leaves_other_words_alone(model, make_nlp, nlp):
    edited = make_nlp(source=str(model))
    before, after = ({s.name() for s, _ in n("bank")[0]._.senses} for n in (nlp, edited))
    assert after - before == {"bank.n.11"} and before < after
    assert senses_of(edited("An offer of interest.")) == senses_of(nlp("An offer of interest."))
    assert "bank.n.11" in [
        c.synset.name() for c in edited.get_pipe("ewiser").explain(edited("bank")[0]).candidates
    ]


def test_it_survives_saving_and_a_sense_below_it(model, make_nlp, tmp_path):
    assert add("lemmas,pos,gloss,hypernym\nbelfie,n,one kind,selfie.n.01", model, model) == 0
    make_nlp(source=str(model)).to_disk(tmp_path / "pipeline")
    shutil.rmtree(model)
    stored = DocBin(store_user_data=True, docs=[spacy.load(tmp_path / "pipeline")("belfie")])
    docs = DocBin().from_bytes(stored.to_bytes()).get_docs(spacy.blank("en").vocab)
    (selfie,) = Doc.from_docs(list(docs))[0]._.synset.hypernyms()
    assert selfie.definition() == "a photo <b>of</b> oneself"


def test_it_can_be_a_label(model, tmp_path):
    spans = [{"start": 0, "end": 4, "label": "bank.n.11"}]
    (tmp_path / "labels.jsonl").write_text(json.dumps({"text": "bank", "spans": spans}))
    arguments = [str(tmp_path / "labels.jsonl"), "-o", str(model), "--model", str(model)]
    assert main(["finetune", *arguments]) == 0
    assert len(Bundle.load(model).heads.senses.index.added) == 3


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("app\tthing\ta program", "`pos` must be"),
        ("app\tn", "`gloss` is empty"),
        ("app, applet\tn\ta program", "`|` parts several"),
        ("app\tn\ta program\t\tnothing.n.99", "'nothing.n.99' is no synset"),
        ("app\tv\ta program\t\tglass.n.02", "with this part of speech"),
        ("app\tn\ta\tb\tc\td", "more cells"),
        ('app\tn\t"open quote', "quotation mark"),
        ("blog\tv\twrite online", "already in the model"),
    ],
)
def test_a_bad_row_is_named_and_leaves_the_model_as_it_was(model, capsys, row, cause):
    before = {file: file.read_bytes() for file in model.iterdir()}
    capsys.readouterr()
    assert add(f"{TABLE.splitlines()[0]}\nvlog\tn\ta video\n{row}\n", model, model) == 1
    (error,) = capsys.readouterr().err.splitlines()
    assert "senses.tsv, line 3" in error and cause in error
    assert {file: file.read_bytes() for file in model.iterdir()} == before


def test_a_table_as_a_spreadsheet_saves_it(tmp_path):
    (tmp_path / "clean").write_text("lemmas\tpos\tgloss\napp|web app\tn\ta small; handy program\n")
    saved = 'Mine\r\n\r\nGloss; POS;Lemma;\r\n"a small; handy\nprogram";Noun;app |web app;\r\n;'
    (tmp_path / "saved").write_text(saved, encoding="utf-8-sig", newline="")
    (clean,), (found,) = (read_senses(tmp_path / name) for name in ("clean", "saved"))
    assert found[1:] == clean[1:] and found.place.endswith("line 4")


@pytest.mark.parametrize("order", [1, -1])
def test_one_command_keeps_the_work_of_another(tiny_model, tmp_path, monkeypatch, order):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(tiny_model, "en")  # which stands in for the shipped model
    spans = [{"start": 0, "end": 5, "label": "glass.n.02"}]
    (tmp_path / "labels").write_text(json.dumps({"text": "glass", "spans": spans}))
    (tmp_path / "senses").write_text(TABLE)
    first, second = [["finetune", "labels"], ["add-senses", "senses"]][::order]
    assert main([*first, "-o", "mine", "--model", "en"]) == main([*second, "-o", "mine"]) == 0
    head = Bundle.load(tmp_path / "mine").heads.senses
    assert len(head.index.added) == 3
    assert head.sense_bias[head.index.senses(head.index.entry("glass", 0))].any()


def test_another_programs_manifest_is_left_alone(tiny_model, tmp_path, capsys):
    (tmp_path / "app").mkdir()
    (tmp_path / "app/manifest.json").write_text('{"name": "My app"}')
    assert add(TABLE, tiny_model, tmp_path / "app") == 1
    assert "is not a model" in capsys.readouterr().err
    assert [file.read_text() for file in (tmp_path / "app").iterdir()] == ['{"name": "My app"}']


def test_a_lemma_is_found_as_it_was_written(tiny_model, make_nlp, tmp_path):
    lemmas = ["Moore’s law", "C#", "5G", "Wi‑Fi", "COVID-19", "iPhone", "C++", "A/B test", "401(k)"]
    rows = (f"{lemma}\tn\tthing {number}\n" for number, lemma in enumerate(lemmas))
    assert add("lemmas\tpos\tgloss\n" + "".join(rows), tiny_model, tmp_path / "model") == 0
    nlp = make_nlp(source=str(tmp_path / "model"))
    heads = nlp.get_pipe("ewiser").runtime.bundle.heads
    heads.tagger.output.bias.data[-1], heads.judge.output.bias.data[:] = 20, -20  # all are names
    for number, lemma in enumerate(lemmas):
        for text in (f"We like {lemma} a lot", f"We like {lemma}."):
            token = nlp(text)[2]
            assert token._.synset and token._.synset.definition() == f"thing {number}", text
            assert "".join(t.text_with_ws for t in token._.sense_tokens).strip(" .") == lemma


@pytest.mark.parametrize(
    ("table", "gloss", "examples", "unused"),
    [
        ('lemmas,pos,"source, year",gloss,notes\napp,n,me,a tool,no', "a tool", [], "'notes'"),
        ("lemmas,pos,gloss,examples (optional)\napp,n,a tool,An app.", "a tool", ["An app."], ""),
        ('lemmas\tpos\tgloss\napp\tn\t"tool", in short', '"tool", in short', [], ""),
        ('lemmas\tpos\tgloss\napp\tn\t"a ""small""\ntool"', 'a "small" tool', [], ""),
    ],
)
def test_columns_and_quotation_marks(tiny_model, tmp_path, capsys, table, gloss, examples, unused):
    assert add(table, tiny_model, tmp_path / "model") == 0
    (sense,) = Bundle.load(tmp_path / "model").heads.senses.index.added.values()
    assert (sense.gloss, sense.examples) == (gloss, examples)
    told = capsys.readouterr().err
    assert unused in told and ("not used" in told) == bool(unused)


@pytest.mark.parametrize("separator", "\t,")
def test_an_unclosed_quote_does_not_take_the_next_row(tiny_model, tmp_path, capsys, separator):
    table = 'lemmas,pos,gloss\napp,n,"a tool\ndisk,n,of 3.5"\n'.replace(",", separator)
    assert add(table, tiny_model, tmp_path / "model") == 1
    assert "line 2: a cell that starts with a quotation mark" in capsys.readouterr().err
