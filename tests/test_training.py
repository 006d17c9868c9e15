import shutil
from pathlib import Path

import numpy as np
import pytest
import spacy
import torch
from spacy.tokens import DocBin
from thinc.api import Config

from spacy_ewiser import ids
from spacy_ewiser.bundle import Bundle
from spacy_ewiser.cli.project import main
from spacy_ewiser.encoders.encoder import Encoder
from spacy_ewiser.heads.heads import Heads
from spacy_ewiser.inventory.lexicon import Lexicon
from spacy_ewiser.pipeline import records
from spacy_ewiser.pipeline.docs import select
from spacy_ewiser.reading import Reading
from spacy_ewiser.supervision import context_vectors, sense_rows
from spacy_ewiser.training.silver import label_definitions

ROOT = Path(__file__).parents[1]
LABELS = {
    "The river bank .": ["function word", "09411430-n", "09213565-n", None],
    "An offer of the bank .": ["function word", "07164546-n", *["function word"] * 2, "08420278-n"],
    "The interest rates .": ["function word", "13319032-n", "13319032-n"],
}


@pytest.fixture
def project(tmp_path, tiny_spec, tiny_index):
    """The shipped recipe, scaled down: the arguments of `encode` and `fit`."""
    nlp, docs = spacy.blank("en"), []
    for text, labels in LABELS.items():
        docs.append(doc := nlp(text))
        for label in filter(None, dict.fromkeys(labels)):
            tokens = tuple(i for i, other in enumerate(labels) if other == label)
            if label == ids.FUNCTION_WORD:
                records.write(doc, [Reading((token,), reason=label) for token in tokens])
            else:
                records.write(doc, [Reading.label(tokens, [label])])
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
    config.to_disk(tmp_path / "tiny.cfg")
    return [str(path) for path in (tmp_path / "tiny.cfg", corpus, tmp_path / "cache")]


def test_a_trained_model_gives_its_labels_back(project, tmp_path, make_nlp, monkeypatch):
    assert main(["encode", *project, str(tmp_path / "done.json")]) == 0
    with monkeypatch.context() as patch:
        patch.delattr(Encoder, "encode")  # everything is in the cache by now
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


def test_silver_labels_need_a_neighbour_or_a_clear_lead(tiny_model, tiny_index):
    heads = Bundle.load(tiny_model).heads
    heads.tagger.output.bias.data[ids.NOUN] = 99
    words = select(spacy.blank("en")("thing : a glass")).words
    definitions = [(words, [Reading((0,))], np.zeros((4, 32), "f4"))] * len(tiny_index)
    rows, glosses = tiny_index.synset_rows, np.eye(len(tiny_index))
    glosses[rows["14881303-n"]] = glosses[rows["09411430-n"]]
    found = list(label_definitions(definitions, heads, Lexicon(tiny_index), glosses))
    assert found[rows["09411430-n"]][1] == [Reading.label([3], ["14881303-n"])]
    assert found[rows["09213565-n"]][1] == []


def test_the_prior_leaves_out_a_texts_own_labels(tiny_model, tiny_index):
    head = Bundle.load(tiny_model).heads.senses
    words = select(spacy.blank("en")("river river")).words
    labels = [Reading.label([word], ["09411430-n"]) for word in range(2)]
    head.counts[:], head.count_prior.data[:, 0] = 5, 1
    for counted, count in ((True, 3), (False, 5)):
        rows = sense_rows(Lexicon(tiny_index), words, np.eye(2, dtype="f4"), labels, 1, counted)
        assert head.prior(rows.candidates).tolist() == pytest.approx([np.log1p(count)] * 2)
