import json
import re
from dataclasses import replace
from html.parser import HTMLParser

import pytest
import spacy
from conftest import TEXTS, senses_of
from spacy.tokens import DocBin

from spacy_ewiser import render
from spacy_ewiser.wsd.bundle import Bundle

CONLLU = """# newdoc id = one
# text = Glasses aren't interest rates.
1\tGlasses\tglass\tNOUN\tNNS\tNumber=Plur\t5\tnsubj\t5:nsubj\tNote=kept|Synset=old
2-3\taren't\t_\t_\t_\t_\t_\t_\t_\t_
2\tare\tbe\tAUX\tVBP\t_\t5\tcop\t_\t_
3\tn't\tnot\tPART\tRB\t_\t5\tadvmod\t_\t_
3.1\tbank\tbank\tNOUN\t_\t_\t_\t_\t5:dep\t_
4\tinterest\tinterest\tNOUN\tNN\t_\t5\tcompound\t_\t_
5\trates\trate\tNOUN\tNNS\t_\t0\troot\t_\tSpaceAfter=No
6\t.\t.\tPUNCT\t.\t_\t5\tpunct\t_\t_

"""
HOSTILE = 'bank<script>alert(1)</script> "><img src=x> &amp; '
HOSTILE += "\x1b[31mriver\x07\tglass \u202e\x85\x00 a\u2028b"


def test_table(ewiser):
    rows = [line.split() for line in ewiser("annotate", stdin="A river.").splitlines()]
    assert rows[1][:3] == ["river", "river.n.01", "09411430-n"]
    assert rows[2:] == [[".", "-", "(punctuation)"], []]


def test_jsonl_has_a_line_a_document_and_true_offsets(ewiser, nlp):
    text = f"\ufeff{TEXTS[0]}\r\n \r\n\r\nA 😀 river\r\nbank.\r\n"
    lines = list(map(json.loads, ewiser("annotate", "--format", "jsonl", stdin=text).splitlines()))
    assert [line["text"] for line in lines] == [TEXTS[0], "A 😀 river\nbank."]
    for line in lines:
        for token, ours in zip(line["tokens"], nlp(line["text"]), strict=True):
            assert line["text"][token["start"] : token["end"]] == token["text"]
            assert token["sense_key"] == ours._.sense_key


def test_docbin_by_the_outputs_name(ewiser, nlp, tmp_path):
    ewiser("annotate", "-o", tmp_path / "out.spacy", stdin=TEXTS[1])
    (doc,) = DocBin().from_disk(tmp_path / "out.spacy").get_docs(spacy.blank("en").vocab)
    assert senses_of(doc) == senses_of(nlp(TEXTS[1]))


def test_keys_follow_the_given_lemmas_and_tags(ewiser, corpus):
    lines = ewiser("annotate", corpus, "--format", "keys").splitlines()
    assert [line.partition(":")[0] for line in lines] == [
        "d000.s000.t000 river%1",
        "d000.s000.t001 interest_rate%1",
        "d000.s000.t002 bank%2",
    ]


def test_conllu_changes_only_its_own_fields(ewiser):
    arguments = ("annotate", "--input-format", "conllu", "--format", "conllu")
    out = ewiser(*arguments, stdin=CONLLU)
    ours = r"\|?(Synset|Sense)\w*=[^|\n]*"
    assert re.sub(ours, "", out).replace("\t\n", "\t_\n") == re.sub(ours, "", CONLLU)
    lines = out.splitlines()
    assert "SenseKey=glass%" in lines[2] and "=old" not in out
    assert all("interest_rate%" in line and "SenseWords=4,5" in line for line in lines[7:9])
    assert ewiser(*arguments, stdin=out) == out


def test_conllu_from_text_reads_back(ewiser):
    out = ewiser("annotate", "--format", "conllu", stdin="A river\nbank. It's a glass.\n\nMore.")
    assert out.count("# newdoc") == 2 and out.count("# text = ") == 3
    back = ewiser("annotate", "--input-format", "conllu", "--format", "jsonl", stdin=out)
    texts = [json.loads(line)["text"].strip() for line in back.splitlines()]
    assert texts == ["A river bank. It's a glass.", "More."]


@pytest.mark.parametrize("format", ["table", "jsonl", "conllu", "keys"])
def test_control_characters_stay_text(ewiser, format):
    out = ewiser("annotate", "--format", format, stdin=HOSTILE)
    assert out and out.replace("\n", "").replace("\t", "").isprintable()
    if format == "jsonl":
        assert json.loads(out)["text"] == HOSTILE
    if format == "conllu":
        assert {line.count("\t") for line in out.splitlines() if line[:1].isdigit()} == {9}


def test_markup_stays_text_in_html(ewiser, nlp):
    class Page(HTMLParser):
        tags, text = set(), ""

        def handle_starttag(self, tag, attrs):
            self.tags.add(tag)

        def handle_data(self, data):
            self.text += data

    out, page = ewiser("annotate", "--format", "html", stdin=HOSTILE), Page()
    page.feed(out)
    assert page.tags == {"html", "head", "meta", "title", "style", "body", "p", "span", "b"}
    assert "<img src=x> &amp; \\u001b[31m" in page.text
    assert "a large natural stream" in render(nlp("river"))._repr_html_()
    assert str(render(nlp(HOSTILE))) == out


@pytest.mark.parametrize("options", [[], ["--raw"]])
def test_evaluate(ewiser, corpus, options):
    rows = [line.split() for line in ewiser("evaluate", corpus, *options).splitlines()]
    assert rows[2] == ["NOUN", "2", "100.0", "100.0", "100.0", "100.0"]
    assert rows[1][:2] == ["tiny", "3"] and rows[1][-1] == "66.7"


def test_explain(ewiser):
    out = ewiser("explain", "By the river.", "River")
    assert out.startswith("river\nriver.n.01") and "a large natural stream" in out
    assert "no word 'sea'" in ewiser("explain", "By the river.", "sea", fails=True)


@pytest.mark.parametrize(
    ("arguments", "stdin", "message"),
    [
        (["annotate", "missing.txt"], "", "missing.txt"),
        (["annotate"], b"fine\ncaf\xe9", "standard input, line 2: not UTF-8"),
        (["annotate", "--input-format", "conllu"], CONLLU[:80], "line 3"),
        (["annotate", "--threshold", "2"], "bank", "`threshold` must be"),
        (["annotate", "--lexicon", "es.tab"], "bank", "other languages than English"),
        (["annotate", "--lang", "zz"], "bank", "cannot load the language"),
        (["annotate", "--pipeline", "no_such_pipeline"], "bank", "no_such_pipeline"),
    ],
)
def test_an_error_is_one_line_and_spares_the_output(ewiser, tmp_path, arguments, stdin, message):
    (tmp_path / "out").write_text("precious")
    error = ewiser(*arguments, "-o", tmp_path / "out", stdin=stdin, fails=True)
    assert message in error and error.count("\n") == 1
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


def test_after_download_nothing_reaches_for_the_network(
    ewiser, tiny_model, tiny_spec, wordnet, lexicons, tmp_path, monkeypatch
):
    model = replace(Bundle.load(tiny_model), encoder=replace(tiny_spec, name="nobody/nothing"))
    model.save(tmp_path / "model")
    monkeypatch.setenv("EWISER_CACHE", str(tmp_path / "cache"))
    attempts = []

    def refuse(*address, **_):
        attempts.append(address)
        raise OSError("no network")

    monkeypatch.setattr("socket.getaddrinfo", refuse)
    monkeypatch.setattr("socket.socket.connect", refuse)
    own = "--model", tmp_path / "model"
    ewiser("download", *own, "--from", tiny_spec.name)
    assert "natural stream" in ewiser("annotate", *own, "--format", "html", stdin="river")
    assert "river.n.01" in ewiser(
        "annotate", *own, "--lang", "es", "--precision", "float32", stdin="río"
    )
    assert "river.n.01" in ewiser("explain", "river", "river", *own)
    assert not attempts
