"""A head, an encoder and an inventory are each one file of toys/, and a recipe names them."""

import json
from pathlib import Path

import pytest
import spacy
from spacy.tokens import DocBin
from thinc.api import Config
from toys import toy_encoder, toy_head, toy_inventory  # noqa: F401

from spacy_ewiser import EwiserError
from spacy_ewiser.cli.project import main
from spacy_ewiser.pipeline import records
from spacy_ewiser.wsd.reading import Reading

LABELS = {"plug zorks": toy_inventory.GADGET, "feed zorklets": toy_inventory.BEAST}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toys")
    (corpus := folder / "corpus").mkdir()
    (corpus / "index.safetensors").write_bytes(toy_inventory.INDEX.to_bytes())
    docs = list(spacy.blank("en").pipe(LABELS))
    for doc in docs:
        labels = [Reading((0,), reason="function word"), Reading.label([1], [LABELS[doc.text]])]
        records.replace_all(doc, labels, inventory="toy")
    DocBin(store_user_data=True, docs=docs * 8).to_disk(corpus / "text.spacy")
    config = Config().from_disk(Path(__file__).parents[1] / "configs" / "english.cfg")
    config["model"]["inventory"] = config["encoder"]["kind"] = config["heads"]["network"] = "toy"
    config["synsets"], config["prior"]["corpora"] = {"source": "random", "width": 8}, ["text"]
    for name, stage in config["training"].items():
        stage.update(corpora=["text"], calibration=["text"], rate=0.02, weight_decay=0.0)
        stage.update(epochs=0 if name == "judge" else 30)
    config.to_disk(folder / "toy.cfg")
    paths = folder / "toy.cfg", corpus, folder / "cache", folder / "model"
    assert main(["fit", *map(str, paths)]) == 0
    return folder / "model"


def load(model):
    nlp = spacy.blank("en")
    nlp.add_pipe("ewiser", config={"source": str(model)})
    return nlp


def test_they_train_save_and_run(model):
    docs = list(load(model).pipe(LABELS))
    assert {doc.text: doc[1]._.synset_id for doc in docs} == LABELS
    assert records.read(docs[0][1]).inventory == "toy"
    with pytest.raises(EwiserError, match="inventory 'toy'"):
        docs[0][1]._.get("synset")


@pytest.mark.parametrize(
    ("section", "change", "message"),
    [("heads", {"network": "other"}, "no head 'other'"), ("encoder", {"kind": "x"}, "no encoder")],
)
def test_a_part_that_is_not_registered_is_named(model, tmp_path, section, change, message):
    with pytest.raises(EwiserError, match=message):
        load(changed(model, tmp_path, section, change))("zork")


def test_the_manifests_thresholds_decide(model, tmp_path):
    doc = load(changed(model, tmp_path, "thresholds", {"content": 1.5}))("plug zorks")
    assert doc[1]._.synset_id is None


def changed(model, folder, section, change):
    file = model.copy(folder / "model") / "manifest.json"
    manifest = json.loads(file.read_text())
    manifest[section] |= change
    file.write_text(json.dumps(manifest))
    return file.parent
