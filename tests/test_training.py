import json
import shutil
from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest
import spacy
import srsly
import torch
from conftest import GOLD, SPANISH_GOLD, SPANISH_XML, XML
from spacy.tokens import DocBin
from thinc.api import Config

from spacy_ewiser.cli.project import main
from spacy_ewiser.encoders.transformer import TransformerEncoder
from spacy_ewiser.heads.heads import Heads
from spacy_ewiser.inventory.wordnet import WordNet
from spacy_ewiser.pipeline import records
from spacy_ewiser.pipeline.docs import select
from spacy_ewiser.text import no_sense
from spacy_ewiser.training.data import Data
from spacy_ewiser.training.loop import train_head
from spacy_ewiser.training.recipe import Recipe, Schedule
from spacy_ewiser.util.files import write_bytes
from spacy_ewiser.wsd.bundle import Bundle
from spacy_ewiser.wsd.labelled_rows import sense_rows
from spacy_ewiser.wsd.reading import Reading
from spacy_ewiser.wsd.rows import context_vectors

ROOT = Path(__file__).parents[1]
LABELS = {
    "The river bank .": ["function word", "09411430-n", "09213565-n", None],
    "An offer of the bank .": ["function word", "07164546-n", *["function word"] * 2, "08420278-n"],
    "The interest rates .": ["function word", "13319032-n", "13319032-n"],
}


def labelled_docs():
    nlp, docs = spacy.blank("en"), []
    for text, labels in LABELS.items():
        docs.append(doc := nlp(text))
        readings = []
        for label in filter(None, dict.fromkeys(labels)):
            tokens = tuple(i for i, other in enumerate(labels) if other == label)
            if label == no_sense.FUNCTION_WORD:
                readings += [Reading((token,), reason=label) for token in tokens]
            else:
                readings.append(Reading.label(tokens, [label]))
        records.replace_all(doc, readings)
    return docs


@pytest.fixture
def project(tmp_path, tiny_spec, tiny_index):
    """The shipped recipe, scaled down: the arguments of `encode` and `fit`."""
    nlp, docs = spacy.blank("en"), labelled_docs()
    corpus = tmp_path / "corpus"
    corpus.mkdir()
    (corpus / "index.safetensors").write_bytes(tiny_index.to_bytes())
    glosses = [nlp(f"bank : {synset[::-1]} {synset}") for synset in tiny_index.synset_ids]
    for name, content in {"text": docs * 8, "definitions": glosses, "summaries": glosses}.items():
        DocBin(store_user_data=True, docs=content).to_disk(corpus / f"{name}.spacy")
    config = Config().from_disk(ROOT / "configs" / "english.cfg")
    for section in (config["encoder"], config["synsets"]["sentence_encoder"]):
        section.update(name=tiny_spec.name, layers=[2, 3])
    config["synsets"]["width"] = 16
    config["prior"]["corpora"] = ["text"]
    for stage in config["training"].values():
        stage.update(corpora=["text"], calibration=["text"], epochs=12, batch_size=16, rate=0.01)
        stage.update(weight_decay=0.1)
    config.to_disk(tmp_path / "tiny.cfg")
    return [str(path) for path in (tmp_path / "tiny.cfg", corpus, tmp_path / "cache")]


def test_a_trained_model_gives_its_labels_back(project, tmp_path, make_nlp, monkeypatch):
    assert main(["encode", *project, str(tmp_path / "done.json")]) == 0
    with monkeypatch.context() as patch:
        patch.delattr(TransformerEncoder, "encode")  # everything is in the cache by now
        assert main(["fit", *project, str(tmp_path / "model")]) == 0
    nlp = make_nlp(source=str(tmp_path / "model"))
    for text, labels in LABELS.items():
        found = [t._.synset_id or t._.no_sense_reason for t in nlp(text)]
        assert found[:-1] == [label for label in labels if label]


def test_an_interrupted_fit_resumes_to_the_same_model(project, tmp_path, monkeypatch):
    calls, loss = [], Heads.loss

    def counted(*args):
        calls.append(1)
        if len(calls) == stop:
            raise KeyboardInterrupt
        return loss(*args)

    monkeypatch.setattr(Heads, "loss", counted)
    stop = None
    assert main(["fit", *project, str(tmp_path / "whole")]) == 0
    steps = len(calls)
    stop = steps + steps * 3 // 4
    assert main(["fit", *project, str(tmp_path / "resumed")]) == 130
    assert main(["fit", *project, str(tmp_path / "resumed")]) == 0
    assert len(calls) < 2.1 * steps
    whole, resumed = (Bundle.load(tmp_path / name).heads for name in ("whole", "resumed"))
    torch.testing.assert_close(whole.state_dict(), resumed.state_dict())


def test_fetch_from_a_folder(data, tmp_path, monkeypatch, capsys):
    shutil.copy(ROOT / "assets" / "sources.json", tmp_path)
    monkeypatch.setenv("EWISER_DATA", str(tmp_path / "empty"))
    assert main(["fetch", str(tmp_path)]) == 1
    assert "has no nltk_data/corpora/wordnet.zip" in capsys.readouterr().err
    monkeypatch.setenv("EWISER_DATA", str(data))
    assert main(["fetch", str(tmp_path)]) == 0
    path = "english/ALL/ALL.data.xml"
    assert (tmp_path / path).read_bytes() == (data / path).read_bytes()


def test_a_context_leaves_out_the_unit_and_marks_and_weighs_short_words_less():
    words = select(spacy.blank("en")("ace turned , rivers down")).words
    (context,) = context_vectors(words, np.eye(5, dtype="f4"), [(1, 4)])
    np.testing.assert_allclose(context, [0.2, 0, 0, 0.8, 0, 1.25])


def test_the_prior_leaves_out_a_texts_own_labels(tiny_model, tiny_index):
    head = Bundle.load(tiny_model).heads.senses
    words = select(spacy.blank("en")("river river")).words
    labels = [Reading.label([word], ["09411430-n"]) for word in range(2)]
    head.counts[:], head.count_prior.data[:, 0] = 5, 1
    for counted, count in ((True, 3), (False, 5)):
        rows = sense_rows(WordNet(tiny_index), words, np.eye(2, dtype="f4"), labels, 1, counted)
        assert head.prior(rows.candidates).tolist() == pytest.approx([np.log1p(count)] * 2)


@pytest.fixture
def reproduce(project, corpus, tmp_path, tiny_spec, lexicons):
    """Run a config's rows, scaled down; the cells of the table."""
    assets = tmp_path / "assets"
    files = {
        "english/ALL/ALL.data.xml": XML,
        "english/ALL/ALL.gold.key.txt": GOLD,
        "multilingual/es/es.data.xml": SPANISH_XML,
        "multilingual/es/es.gold.key.txt": SPANISH_GOLD,
        "hungarian/hun_wsd.txt": "part_n_1\t1\tA part .\n" * 2 + "part_n_2\t0\tPart ez .\n" * 2,
    }
    for name, text in files.items():
        write_bytes(assets / name, text.encode())

    def run(config_name, rows_name, wanted=lambda row: True):
        config = Config().from_disk(ROOT / "configs" / config_name)
        config["encoder"].update(name=tiny_spec.name, layers=[2, 3])
        config["synsets"].update(width=16, model=str(tmp_path / "model"))
        config["heads"]["sense_hidden"] = 16
        for section in (config["prior"], config["synsets"], *config["training"].values()):
            section["corpora"] = ["text"]
        for stage in config["training"].values():
            stage.update(calibration=["text"], epochs=min(1, stage["epochs"]))
        config.to_disk(tmp_path / "paper.cfg")
        plan = json.loads((ROOT / "configs" / rows_name).read_text())
        plan["rows"] = list(filter(wanted, plan["rows"]))
        for changes in (*plan["changes"].values(), *plan.get("shortened", {}).values()):
            for key, value in changes.items():
                if key.endswith("layers"):
                    changes[key] = [layer - 8 for layer in value if layer < 13]
                elif key.endswith("corpora"):
                    changes[key] = ["text"] * len(value)
                elif key.endswith(("epochs", "name")):
                    changes[key] = 2 if key.endswith("epochs") else tiny_spec.name
        if config["model"]["cached_layers"]:
            plan["changes"]["every row"] = {"model.cached_layers": [1, 2, 3, 4]}
        (tmp_path / "rows.json").write_text(json.dumps(plan))
        paths = tmp_path / "paper.cfg", tmp_path / "rows.json", assets, *project[1:]
        assert main(["reproduce", *map(str, paths), str(tmp_path / "out")]) == 0
        lines = (tmp_path / "out" / "tables.md").read_text().splitlines()[2:]
        assert len(lines) == len(plan["rows"])
        return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]

    return run


def test_each_of_the_papers_rows_trains_once(reproduce, tmp_path, monkeypatch):
    table = reproduce("paper.cfg", "paper-rows.json")
    assert sum(row[2].startswith("needs assets/vectors") for row in table) == 12
    # Four more seeds. Scaled down, the baseline that is half as long is the baseline.
    assert len(list((tmp_path / "out").glob("*.json"))) == len(table) - 12 + 4 - 1
    monkeypatch.delattr(Heads, "loss")
    assert reproduce("paper.cfg", "paper-rows.json") == table


def test_the_papers_cross_lingual_rows(reproduce):
    for row in reproduce("paper.cfg", "paper-table-4.json"):
        assert [bool(cell) for cell in row[3:7]] == [False, True, False, False]


def test_berends_rows_share_one_encoding(reproduce, tiny_model, tmp_path, monkeypatch):
    shutil.copytree(tiny_model, tmp_path / "model")
    reproduce(
        "berend.cfg", "berend-rows.json", lambda row: row["changes"][:2] == ["mBERT", "layer 9"]
    )
    monkeypatch.delattr(TransformerEncoder, "encode")
    table = reproduce("berend.cfg", "berend-rows.json", lambda row: row["table"] == "mBERT")
    assert [row[2] for row in table] == ["1"] * 12 + ["needs assets/vectors/ares-multilingual.txt"]
    assert all(float(row[3]) > 60 and 0 <= float(row[5]) <= 1 for row in table[:-1])


@pytest.mark.parametrize(("network", "source"), [("lmms", "centroids"), ("slmms", "codes")])
def test_a_nearest_neighbour_head_gives_its_labels_back(
    project, tmp_path, make_nlp, network, source
):
    config = Config().from_disk(project[0])
    config["heads"].update(network=network, relations=[], second_pass=False)
    config["synsets"].update(source=source, bits=8, width=150, penalty=0.05, normalised=True)
    config["training"]["senses"]["epochs"] = 0
    config.to_disk(project[0])
    assert main(["fit", *project, str(tmp_path / "model")]) == 0
    nlp = make_nlp(source=str(tmp_path / "model"))
    for reader in (nlp, make_nlp(source=str(tmp_path / "model"), top_k=9)):
        for text, label in zip(LABELS, ("09213565-n", "08420278-n"), strict=False):
            chances = {synset.id: chance for synset, chance in reader(text)[-2]._.senses}
            # An unlabelled sibling has the same propagated vector.
            assert chances[label] == pytest.approx(max(chances.values()), rel=0.01)
            assert chances[label] > 2 * min(chances.values())


def test_cached_layers_give_the_rows_of_the_recipes_own(project):
    config, *folders = map(Path, project)
    own = Data(Recipe.read(config), *folders)
    shared = Data(Recipe.read(config, {"model.cached_layers": [1, 2, 3]}), *folders)
    assert shared.spec == own.spec
    for head in ("senses", "judge"):
        a, b = (data.rows(head, ["text"]) for data in (own, shared))
        np.testing.assert_allclose(a.vectors, b.vectors, atol=0.02)
    a, b = (data.rows("senses", ["text"]).contexts for data in (own, shared))
    np.testing.assert_allclose(a, b, atol=0.02)


@pytest.mark.parametrize("part", ["network", "prior", "embeddings", "edges", "biases"])
def test_a_schedule_trains_only_its_parts(tiny_model, tiny_index, part):
    heads, doc = Bundle.load(tiny_model).heads, labelled_docs()[0]
    heads.senses.counts[::2] = 3
    vectors = np.random.default_rng(0).normal(size=(len(doc), 32)).astype("f4")
    rows = sense_rows(WordNet(tiny_index), select(doc).words, vectors, list(records.read_all(doc)))
    before = deepcopy(heads.senses.state_dict())
    train_head(heads, heads.senses, rows, Schedule(3, 2, 0.1, 0.1, 0, 0, parts=[part]))
    changed = {k for k, v in heads.senses.state_dict().items() if not torch.equal(v, before[k])}
    assert {name.partition(".")[0] if part == "network" else name for name in changed} == {
        "network": {"hidden", "project", "skip", "context"},
        "prior": {"count_prior", "kind_prior", "lemma_prior"},
        "embeddings": {"output.vectors", "output.scales"},
        "edges": {"output.edge_weights"},
        "biases": {"sense_bias"},
    }[part]


def test_fitting_needs_no_float64_which_apples_gpu_lacks(project, tmp_path):
    class Float32Only(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            assert function is not torch.Tensor.double
            return function(*args, **kwargs or {})

    with Float32Only():
        assert main(["fit", *project, str(tmp_path / "model")]) == 0


def test_an_asset_with_another_checksum_is_refused(tmp_path, monkeypatch, capsys):
    sources = json.loads((ROOT / "assets" / "sources.json").read_text())
    assert all(all(source["files"].values()) for source in sources if source["url"])
    wanted = [source for source in sources if source["folder"] == "english"]
    write_bytes(tmp_path / "assets/sources.json", json.dumps(wanted).encode())
    for name in wanted[0]["files"]:
        write_bytes(tmp_path / "copy/english" / name, XML.encode())
    monkeypatch.setenv("EWISER_DATA", str(tmp_path / "copy"))
    assert main(["fetch", str(tmp_path / "assets")]) == 1
    assert "ALL.data.xml is damaged" in capsys.readouterr().err
    assert not list(tmp_path.glob("assets/**/*.xml"))


def test_a_change_to_any_source_of_a_step_is_seen(tmp_path):
    project = srsly.read_yaml(ROOT / "project.yml")
    steps = {command["name"]: command for command in project["commands"]}
    for name in ("convert", "encode", "fit", "evaluate"):
        assert "training/source.json" in steps[name]["deps"]
    assert main(["note_source", str(tmp_path / "source.json")]) == 0
    assert {"text/words.py", "wsd/rows.py"} < json.loads(
        (tmp_path / "source.json").read_text()
    ).keys()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("[training.judge]", "[training.jugde]"), "`training.jugde`: no such key"),
        (("epochs = 12", "epoch = 12"), "`training.tagger.epoch`: no such key"),
        (("window", "windwo"), "`encoder.windwo`: no such key"),
        (("lexname =", "lexnames ="), "`synsets.views.lexnames"),
        (('"views"', '"codes"'), "go together"),
    ],
)
def test_a_wrong_recipe_is_refused_before_any_work(project, tmp_path, capsys, change, message):
    Path(project[0]).write_text(Path(project[0]).read_text().replace(*change))
    assert main(["fit", *project, str(tmp_path / "model")]) == 1
    assert message in capsys.readouterr().err and not Path(project[2]).exists()


def test_training_reads_the_lead_that_use_reads(project):
    data = Data(Recipe.read(Path(project[0])), *map(Path, project[1:]))
    words, _, vectors = next(data.texts("text"))
    assert data.spec.lead
    np.testing.assert_allclose(
        vectors, next(TransformerEncoder(data.spec).encode([words])), atol=0.01
    )


def test_a_model_may_carry_its_encoder(project, tiny_spec, tmp_path, make_nlp, monkeypatch):
    config = Config().from_disk(project[0])
    config["model"]["carry_encoder"] = True
    config["encoder"]["name"] = str(shutil.copytree(tiny_spec.name, tmp_path / "encoder"))
    config.to_disk(project[0])
    assert main(["fit", *project, str(tmp_path / "model")]) == 0
    shutil.rmtree(tmp_path / "encoder")
    monkeypatch.setenv("EWISER_CACHE", str(tmp_path / "empty"))
    make_nlp(source=str(tmp_path / "model")).to_disk(tmp_path / "saved")
    assert spacy.load(tmp_path / "saved")("The river bank .")[2]._.synset_id == "09213565-n"
