"""Files of the wrong kind are refused, and those that people really save are read."""

import gzip
import io
import json
import os
import subprocess
import sys
import unicodedata
import zipfile

import pytest
import spacy
from conftest import GOLD, XML
from test_labels import FIRM, SHORE, converted, line

from spacy_ewiser.cli.main import main
from spacy_ewiser.corpora.raganato import read_keys
from spacy_ewiser.inventory.index import shipped_index
from spacy_ewiser.inventory.names import SynsetNames


def tokens_of(output):
    return [token for row in output.splitlines() for token in json.loads(row)["tokens"]]


def conllu(*rows):
    cells = (row.split() for row in rows)
    return "".join("\t".join(row + ["_"] * (10 - len(row))) + "\n" for row in cells) + "\n"


def test_a_conllu_contraction_is_read_as_it_was_written(ewiser):
    rows = "1-2 im", "1 in in ADP", "2 dem der DET", "3-5 dubank", "3 de de ADP", "4 le le DET"
    data = conllu(*rows, "5 banks bank NOUN", "6 river river NOUN")
    options = "annotate", "--input-format", "conllu", "--format"
    assert json.loads(ewiser(*options, "jsonl", stdin=data))["text"].strip() == "im dubank river"
    out = ewiser(*options, "conllu", stdin=data).splitlines()
    assert [row.split("\t")[0] for row in out if "SenseKey=" in row] == ["5", "6"]
    assert "SenseKey=bank%1" in out[6]


def test_each_content_word_of_a_contraction_gets_its_sense(ewiser):
    data = conllu("1-3 rivobank", "1 river river NOUN", "2 of of ADP", "3 bank bank VERB")
    out = ewiser("annotate", "--input-format", "conllu", "--format", "conllu", stdin=data)
    assert "=river%1" in out.splitlines()[1] and "=bank%2" in out.splitlines()[3]


def test_the_library_splits_decomposed_text_as_the_command_does(ewiser, nlp):
    text = unicodedata.normalize("NFD", "The café-bank's glassé.")
    found = tokens_of(ewiser("annotate", "--format", "jsonl", stdin=text))
    assert [(t["text"], t["synset_id"]) for t in found] == [
        (t.text, t._.synset_id) for t in nlp(text)
    ]
    assert len(found) == len(spacy.blank("en")(unicodedata.normalize("NFC", text)))


def test_xml_with_letters_for_tags_and_bare_words(ewiser, tmp_path):
    (tmp_path / "coarse.xml").write_text(
        '<corpus><text id="d"><sentence>By the <instance id="a" lemma="river" pos="n">river'
        '</instance> we <instance id="b" lemma="bank" pos="v">bank</instance> .</sentence>'
        "</text></corpus>"
    )
    keys = ewiser("annotate", tmp_path / "coarse.xml", "--format", "keys").splitlines()
    assert [key.partition(":")[0] for key in keys] == ["a river%1", "b bank%2"]
    out = ewiser("annotate", tmp_path / "coarse.xml", "--format", "jsonl")
    assert json.loads(out)["text"] == "By the river we bank."


@pytest.mark.parametrize("change", [('pos="', 'pos="z'), ("instance", "wf")])
def test_xml_that_yields_no_key_is_refused(ewiser, corpus, change):
    corpus.write_text(XML.replace(*change))
    assert "has no <instance>" in ewiser("annotate", corpus, "--format", "keys", fails=True)


@pytest.mark.parametrize("key", ["above%5:00:00:preceding(a):00", "above(a)%5:00:00:preceding:00"])
def test_a_sense_key_with_an_adjectives_position(tmp_path, key):
    (tmp_path / "keys").write_text(f"a {key}\n")
    plain = "above%5:00:00:preceding:00"
    assert read_keys(tmp_path / "keys") == {"a": (plain,)}
    assert SynsetNames(shipped_index()).resolve(key) == [shipped_index().key_synsets[plain]]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32-le"])
def test_wide_text_is_refused_whole(ewiser, tmp_path, encoding):
    data = "A river.\n\nA bank.\n".encode(encoding)
    assert "UTF-16" in ewiser("annotate", stdin=data, fails=True)
    assert not ewiser("annotate", "--rejects", tmp_path / "rejects", stdin=data)
    assert "UTF-16" in json.loads((tmp_path / "rejects").read_text())["cause"]


@pytest.mark.parametrize(
    ("name", "content"), [("a.json", '{"text": "river"}'), ("a.conll", conllu("1 river"))]
)
def test_other_names_of_jsonl_and_conllu(ewiser, tmp_path, name, content):
    (tmp_path / name).write_text(content)
    found = tokens_of(ewiser("annotate", tmp_path / name, "--format", "jsonl"))
    assert [token["text"] for token in found] == ["river"]


@pytest.mark.parametrize("command", ["annotate", "add-senses", "finetune"])
def test_a_workbook_is_named_as_one(ewiser, tmp_path, command):
    with zipfile.ZipFile(tmp_path / "book.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/workbook.xml", "<workbook/>" * 50)
    assert "is a workbook" in ewiser(command, book.filename, "-o", tmp_path / "out", fails=True)


def test_gzipped_labels(tmp_path, tiny_model):
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(line("A bank.", "bank", SHORE).encode()))
    assert converted(tmp_path / "a.jsonl.gz", tiny_model) == [("bank", (SHORE,))]
    (tmp_path / "b.data.xml.gz").write_bytes(gzip.compress(XML.encode()))
    (tmp_path / "b.gold.key.txt").write_text(GOLD)
    assert len(converted(tmp_path / "b.data.xml.gz", tiny_model)) == 3


def test_what_an_annotator_declined_is_no_label(tmp_path, tiny_model):
    answers = {"accept": SHORE, "reject": FIRM, "ignore": FIRM}
    rows = (json.loads(line("A bank.", "bank", s)) | {"answer": a} for a, s in answers.items())
    (tmp_path / "labels").write_text("\n".join(map(json.dumps, rows)))
    assert converted(tmp_path / "labels", tiny_model) == [("bank", (SHORE,))]


def test_joined_files_with_byte_order_marks(tmp_path, tiny_model):
    (tmp_path / "labels").write_bytes(
        f"{line('A bank.', 'bank', SHORE)}\r\n".encode("utf-8-sig") * 2
    )
    assert converted(tmp_path / "labels", tiny_model) == [("bank", (SHORE,))] * 2


def test_a_name_with_a_slash_is_a_folder(ewiser, corpus, tmp_path):
    out = f"{tmp_path}/new/"
    assert "is a folder" in ewiser("annotate", "-o", out, stdin="bank", fails=True)
    with pytest.raises(SystemExit):
        main(["convert", str(corpus), "-o", out])
    assert not os.path.exists(out[:-1])
    ewiser("annotate", "-o", out, "--format", "docbin", stdin="bank")
    assert os.listdir(out) == ["000000.spacy"]


def test_a_console_that_lacks_a_character(tiny_model, tiny_spec, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert main(["explain", "A 河 bank.", "河", "--model", str(tiny_model)]) == 0
    assert sys.stdout.buffer.getvalue().startswith(b"\\u6cb3")


def test_no_librarys_progress_bar_is_shown(tiny_model, tiny_spec):
    command = ["-m", "spacy_ewiser", "annotate", "--model", tiny_model, "--precision", "float32"]
    run = subprocess.run([sys.executable, *command], input=b"river", capture_output=True)
    assert b"river.n.01" in run.stdout and run.stderr == b""
