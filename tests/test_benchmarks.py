"""Every benchmark runs, on the tiny model and a few words."""

import importlib
import re
import shutil
import zipfile
from pathlib import Path

import nltk
import pytest
import spacy
from conftest import GOLD, SPANISH_XML, TEXTS, XML
from spacy.tokens import DocBin
from test_training import labelled_docs, project  # noqa: F401

from spacy_ewiser.cli.project import main
from spacy_ewiser.pipeline import records
from spacy_ewiser.util.files import write_bytes
from spacy_ewiser.wsd.reading import Reading

FOLDER = Path(__file__).parents[1] / "benchmarks"
SCRIPTS = {path.stem for path in FOLDER.glob("*.py") if "__main__" in path.read_text()}
ALL = "english/ALL/ALL.data.xml"
# For each: its arguments, and what it prints last. lesk.py runs under interfaces.py.
RUNS = {
    "speed": ("text --rounds 1 --words 50 {timed}", "Outside the encoder: \\d"),
    "tradeoff": (f"{ALL} text --answers keys --plot plot.svg {{timed}}", "float32: F1 \\d"),
    "accuracy": (
        f"{ALL} --plot plot.svg --tagger tagger --other {{other}} --source {{model}}",
        "wrapped at 30 columns: \\d",
    ),
    "groups": ("corpus/text.spacy --source {model}", "calibration error is \\d"),
    "hints": (f"{ALL} --source {{model}}", "hinted"),
    "finetuning": (". newspaper --source {model}", "newspaper: \\d"),
    "scaling": (". --words 10 --source {model}", "One JSONL record.* times"),
    "interfaces": (
        ". others library pipelines models command adapting --words 50 --tagger tagger {timed}",
        "200 labels",
    ),
    "ablation": ("{project} trained", "no frequency prior \\| \\d"),
    "added_senses": ("{recipe} . corpus cache without", "hypernyms True: they win \\d"),
}


def masc(sentences):
    words = ["path", *["She", "sat", "on", "the", "bank", "of", "the", "river", "."] * sentences]
    breaks = ["NO_BREAK", "PARAGRAPH_BREAK", *["SPACE_BREAK"] * len(words)]
    cells = (
        f'<word text="{word}" lemma="{word}" sense="{word}" break_level="{level}"/>'
        for word, level in zip(words, breaks, strict=False)
    )
    return f"<doc>{''.join(cells)}</doc>"


@pytest.fixture
def assets(tmp_path, monkeypatch, wordnet, lexicons):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(FOLDER)
    monkeypatch.setenv("NLTK_DATA", nltk_data := str(Path(str(wordnet.root)).parents[2]))
    monkeypatch.setattr("spacy_ewiser.inventory.nltk_wordnet.open_folder", lambda _: wordnet)
    assert nltk_data in nltk.data.path
    monkeypatch.setattr(
        "spacy_ewiser.annotate.annotator.FORMATS", ["table"]
    )  # each is a new process
    files = {ALL: XML, "english/ALL/ALL.gold.key.txt": GOLD, "keys": GOLD}
    files["multilingual/semeval2013-es/semeval2013-es.data.xml"] = SPANISH_XML
    files["text"] = "\n\n".join(TEXTS)
    for name, text in files.items():
        write_bytes(tmp_path / name, text.encode())
    (tmp_path / "masc").mkdir()
    with zipfile.ZipFile("masc/masc.zip", "w") as archive:
        archive.writestr("manual_map.txt", "bank\tbank%1:17:01::\n")
        for name in ("newspaper/a", "newspaper/b", "fiction/a", "twitter/a"):
            archive.writestr(f"masc/written/{name}.xml", masc(70 if "news" in name else 2))
    spacy.blank("en").to_disk("tagger")


def corpora(tiny_index):
    """Under the names that the benchmarks of training ask for."""
    nlp, keys = spacy.blank("en"), tiny_index.key_synsets
    examples = []
    for key in [key for key in keys if key.startswith(("bank%1", "glass%1"))]:
        examples.append(doc := nlp(f"The {key.partition('%')[0]} ."))
        records.replace_all(doc, [Reading.label([1], [keys[key]], key)])
    for name in ("examples", "examples-dev"):
        DocBin(store_user_data=True, docs=examples).to_disk(f"corpus/{name}.spacy")
    for name in ("semcor", "semcor-verbs", "semcor-dev", "semeval2015", "masc-dev"):
        shutil.copy("corpus/text.spacy", f"corpus/{name}.spacy")


def test_each_script_has_a_run():
    assert {*RUNS, "lesk"} == SCRIPTS


@pytest.mark.parametrize("name", RUNS)
def test_it_runs(name, assets, project, tiny_model, tiny_index, other_encoder, capsys):  # noqa: F811
    if name in ("ablation", "added_senses"):
        corpora(tiny_index)
        Path(project[0]).write_text(
            Path(project[0]).read_text().replace("epochs = 12", "epochs = 1")
        )
        assert main(["fit", *project, "trained"]) == 0
    arguments, wanted = RUNS[name]
    values = {"model": tiny_model, "other": other_encoder, "recipe": project[0]}
    values["timed"] = f"--source {tiny_model} --baseline {other_encoder}"
    importlib.import_module(name).main(
        arguments.format(**values, project=" ".join(project)).split()
    )
    assert re.search(wanted, capsys.readouterr().out)
