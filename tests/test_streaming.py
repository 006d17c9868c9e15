"""`ewiser annotate` on files, folders and pipes of any size."""

import gzip
import io
import json
import re
import subprocess
import sys
import unicodedata
from unittest import mock

import pytest
import spacy
from conftest import TEXTS
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from spacy.tokens import DocBin

from spacy_ewiser.annotate import annotator
from spacy_ewiser.annotate.readers import text as text_reader
from spacy_ewiser.annotate.writers import shards
from spacy_ewiser.annotate.writers.plain import token_fields
from spacy_ewiser.pipeline import options
from spacy_ewiser.pipeline.tokenising import split_as_if_composed, tokenised

BLANK = split_as_if_composed(spacy.blank("en"))
JSONL = "annotate", "--input-format", "jsonl", "--format", "jsonl"
ANY_TEXT = st.lists(
    st.text(max_size=8) | st.sampled_from(["bank ", "interest rates", ". ", "\n", "\t", "_", "#"]),
    max_size=12,
).map("".join)
with_fixtures = settings(
    max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture]
)


def lines_of(output):
    return [json.loads(line) for line in output.split("\n") if line]


def test_a_folder_of_gzipped_and_plain_files_goes_in_order(ewiser, tmp_path):
    (tmp_path / "in" / "b").mkdir(parents=True)
    (tmp_path / "in" / "a.txt.gz").write_bytes(gzip.compress(b"One.\n\n\nTwo."))
    (tmp_path / "in" / "b" / "c.jsonl").write_text('{"text": "Three."}')
    (tmp_path / "in" / "b" / "loop").symlink_to(tmp_path / "in")
    (tmp_path / "in" / ".hidden").write_bytes(b"\xff")
    out = tmp_path / "out.jsonl.gz"
    ewiser("annotate", tmp_path / "in", "-", "--origins", "-o", out, stdin=gzip.compress(b"Four."))
    found = [
        (line["text"], line.get("line"))
        for line in lines_of(gzip.decompress(out.read_bytes()).decode())
    ]
    assert found == [("One.", 1), ("Two.", 4), ("Three.", None), ("Four.", 1)]


def test_other_fields_are_kept_as_written(ewiser):
    record = '{"id": 12345678901234567890123, "price":\t1.10, "body": "A bank \\ud83d", "n": 1e999}'
    out = ewiser(*JSONL, "--text-field", "body", stdin=f"\ufeff{record}\r\n\r\n")
    assert out.startswith(record.replace("\t", " ")[:-1] + ', "tokens": [')
    assert [token["text"] for token in json.loads(out)["tokens"]] == ["A", "bank", "\ufffd"]
    assert ewiser(*JSONL, "--text-field", "body", stdin=out) == out
    theirs = '{"text": "bank", "tokens": 1}'
    assert json.loads(ewiser(*JSONL, "--output-field", "senses", stdin=theirs))["tokens"] == 1


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (b'{"text": "cut', "not JSON"),
        (b'["text"]', "a string in 'text'"),
        (b'{"text": null}', "a string in 'text'"),
        (b'{"text": "caf\xe9"}', "not UTF-8"),
        (b'{"text": "", "tokens": ["a"]}', "--output-field"),
        (b'{"text": "", "a": ' + b"[" * 200 + b"]" * 200 + b"}", "200 levels"),
        (b"[" * 1400 + b"]" * 1400, "200 levels"),
        (b'{"text": "' + b"a" * 9000 + b'"}', "characters for one record"),
    ],
    ids=range(8),
)
def test_a_bad_record_stops_the_run_or_is_set_aside(ewiser, tmp_path, monkeypatch, bad, cause):
    for module in ("lines", "jsonl"):
        monkeypatch.setattr(f"spacy_ewiser.annotate.readers.{module}.MAX_RECORD", 3000)
    data, rejects = b'{"text": "a"}\n%s\n{"text": "b"}\n' % bad, tmp_path / "rejects.jsonl"
    error = ewiser(*JSONL, stdin=data, fails=True)
    assert "standard input, line 2: " in error and cause in error
    assert [
        line["text"] for line in lines_of(ewiser(*JSONL, "--rejects", rejects, stdin=data))
    ] == ["a", "b"]
    assert "Set aside 1 of 3" in ewiser.messages
    (reject,) = lines_of(rejects.read_text())
    assert reject["line"] == 2 and cause in reject["cause"]
    assert reject["record"].encode(errors="surrogateescape") == (bad if len(bad) < 3000 else b"")


def test_only_a_bad_conllu_sentence_is_set_aside(ewiser, tmp_path):
    row = "1\t{}" + "\t_" * 8 + "\n\n"
    data = row.format("river") + "# text = x\n1\tbroken\n\n" + row.format("bank")
    arguments = "annotate", "--input-format", "conllu", "--rejects", tmp_path / "r"
    assert [line.split()[0] for line in ewiser(*arguments, stdin=data).split("\n") if line] == [
        "river",
        "bank",
    ]
    assert json.loads((tmp_path / "r").read_text())["line"] == 4


def test_a_cut_off_gzip_file_is_refused(ewiser):
    data = gzip.compress(TEXTS[2].encode())[:-12]
    assert "gzip file is cut off" in ewiser("annotate", stdin=data, fails=True)


def test_text_without_a_blank_line_is_split_at_sentence_ends(ewiser, monkeypatch):
    monkeypatch.setattr(text_reader, "PART", 100)
    text = " ".join([TEXTS[0], "It is e.g. a bank!"] * 9)
    lines = lines_of(ewiser("annotate", "--format", "jsonl", stdin=f"\n {text}\n\nMore."))
    *parts, last = lines
    assert "".join(part["text"] for part in parts) == text and "offset" not in last
    assert len(parts) > 4 and all(p["text"].rstrip().endswith(("river.", "bank!")) for p in parts)
    for part in parts:
        for token in part["tokens"]:
            assert text[part["offset"] :][token["start"] : token["end"]] == token["text"]


@given(st.text("aA. \n。", max_size=200), st.integers(8, 60))
@settings(max_examples=300)
def test_parts_join_up_to_the_documents(text, size):
    with mock.patch.object(text_reader, "PART", size):
        records = list(text_reader.read_plain(io.StringIO(text), ""))
    documents = []
    for record in records:
        assert 0 < len(record.content) <= size
        assert text.split("\n")[record.line - 1].count(record.content.split("\n")[0])
        if record.offset:
            assert record.offset == len(documents[-1])
        documents.append((documents.pop() if record.offset else "") + record.content)
    expected = [part.strip() for part in re.split(r"\n\s*\n", text) if part.strip()]
    assert "".join("".join(documents).split()) == "".join(text.split())
    if not re.search(rf"\s{{{size // 2}}}", text):
        assert documents == expected


@pytest.fixture
def quick(ewiser, monkeypatch):
    """For many runs: they share one pipeline."""
    monkeypatch.setattr(options.PipelineOptions, "shared", cached_build)
    return ewiser


def cached_build(self, built={}):  # noqa: B006
    if repr(self) not in built:
        built[repr(self)] = self.build()
    return built[repr(self)]


@given(text=ANY_TEXT | st.text(st.characters(), max_size=10))
@with_fixtures
def test_any_text_goes_through_and_reads_back(quick, tmp_path, text):
    record = json.dumps({"text": text, "id": [text]})
    text = json.loads(record)["text"]  # in which two halves may have become a pair
    out = quick(*JSONL, stdin=record)
    (line,) = lines_of(out)
    assert line["id"] == [text] and quick(*JSONL, stdin=out) == out
    whole = text.encode("utf-32", "surrogatepass").decode("utf-32", "replace")
    assert all(whole[t["start"] : t["end"]] == t["text"] for t in line["tokens"])
    assert "".join("".join(t["text"] for t in line["tokens"]).split()) == "".join(whole.split())

    quick(*JSONL[:3], "-o", tmp_path / "out.spacy", stdin=record)
    (doc,) = DocBin().from_disk(tmp_path / "out.spacy").get_docs(spacy.blank("en").vocab)
    assert json.loads(json.dumps(list(map(token_fields, doc)))) == line["tokens"]
    assert doc.user_data["fields"] == record

    again = "annotate", "--input-format", "conllu", "--format", "conllu"
    first = quick(*JSONL[:3], "--format", "conllu", stdin=record)
    second = quick(*again, stdin=first)
    columns = [[row.split("\t")[:9] for row in o.split("\n")] for o in (first, second)]
    assert columns[0] == columns[1] and quick(*again, stdin=second) == second
    for format in ("table", "keys"):
        quick(*JSONL[:3], "--format", format, stdin=record)


@given(st.text("ae .-é\n\u0301\u0958\u2000한"))
def test_either_unicode_form_gives_the_same_tokens(text):
    forms = text, unicodedata.normalize("NFD", text)
    docs = [tokenised(BLANK, form) for form in forms]
    assert tuple(doc.text for doc in docs) == forms
    one, other = ([unicodedata.normalize("NFC", token.text) for token in doc] for doc in docs)
    assert one == other


def test_a_long_run_without_spaces_keeps_its_offsets(ewiser):
    text = "A " + "(" * 1000 + "river bank"
    (line,) = lines_of(ewiser("annotate", "--format", "jsonl", stdin=text))
    assert line["text"] == text and line["tokens"][-2]["start"] == 1002


def test_new_strings_are_forgotten_and_the_output_is_the_same(ewiser, monkeypatch):
    arguments = "annotate", "--format", "jsonl", "--batch-size", "50"
    text = "\n\n".join(f"A bank of word{number}x." for number in range(30))
    wanted = ewiser(*arguments, stdin=text)
    assert "word3x" in options._built["nlp"].vocab.strings
    monkeypatch.setattr(annotator, "_KEPT_STRINGS", 0)
    assert ewiser(*arguments, stdin=text) == wanted
    assert "word3x" not in options._built["nlp"].vocab.strings


def test_a_large_docbin_is_a_folder_of_shards(ewiser, tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_TOKENS", 50)
    out, vocab = tmp_path / "out.spacy", spacy.blank("en").vocab
    for count, files in ((1, 0), (30, 5), (12, 2), (1, 1)):
        texts = [f"{number} {TEXTS[0]}" for number in range(count)]
        ewiser("annotate", "-o", out, "--batch-size", 100, stdin="\n\n".join(texts))
        assert len(list(out.glob("*"))) == files and list(tmp_path.iterdir()) == [out]
        assert [e.reference.text for e in spacy.training.Corpus(out)(spacy.blank("en"))] == texts
    assert next(DocBin().from_disk(out / "000000.spacy").get_docs(vocab))[5]._.synset
    (out / "notes.txt").write_text("precious")
    assert "no shard" in ewiser("annotate", "-o", out, stdin="bank", fails=True)


def test_workers_give_the_same_output(ewiser):
    arguments = "annotate", "--format", "jsonl", "--batch-size", "100"
    text = "\n\n".join(f"{number} {TEXTS[number % 3]}" for number in range(12))
    assert ewiser(*arguments, "--workers", 2, stdin=text) == ewiser(*arguments, stdin=text)


def test_a_closed_pipe_ends_quietly(tiny_model, tiny_spec, tmp_path):
    (tmp_path / "in.txt").write_text(TEXTS[2] * 300)
    command = [sys.executable, "-m", "spacy_ewiser", "annotate", "in.txt", "--model", tiny_model]
    with subprocess.Popen(
        command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as run:
        assert run.stdout.readline().startswith(b"Glasses")
        run.stdout.close()
        assert b"Error" not in run.stderr.read()
    assert run.returncode == 141
