"""What earlier releases stored opens whole. They wrote these files: see stored/write.py."""

import base64
import io
import json
import zipfile
from pathlib import Path

import pytest
import spacy
from spacy.tokens import DocBin

from spacy_ewiser.util.errors import ModelError

STORED = Path(__file__).with_name("stored")
RELEASES = ["d6befd9", "0.1.0", "0.2.0", "0.3.0", "0.3.1"]  # the first commit, and each release


@pytest.fixture(params=[(r, "en") for r in RELEASES] + [(r, "es") for r in RELEASES[-2:]], ids=str)
def language(request, tmp_path, monkeypatch):
    """With a release's files in the working folder."""
    monkeypatch.chdir(tmp_path)
    for name, folder in ((request.param[0], "out"), ("encoder", "encoder")):
        data = base64.b64decode((STORED / f"{name}.txt").read_bytes())
        zipfile.ZipFile(io.BytesIO(data)).extractall(folder)
    return request.param[1]


def check(docs, language):
    """Against the records that the release gave."""
    written = json.loads(Path(f"out/{language}.json").read_text())
    assert [doc.text for doc in docs] == list(written)
    for doc in docs:
        for token, record in zip(doc, written[doc.text], strict=True):
            _, synset_ids, chances, key, offsets, reason, *_ = record
            found = {synset.id: chance for synset, chance in token._.senses}
            wanted = dict(zip(synset_ids, chances, strict=True))
            if language != "en":  # where 0.3.0 gave a missing part of speech's share to the others
                found, wanted = (
                    {s: p / sum(d.values()) for s, p in d.items()} for d in (found, wanted)
                )
            assert found == pytest.approx(wanted, abs=1e-4)
            assert (token._.sense_key, token._.no_sense_reason) == (key, reason)
            if not reason:
                assert [other.idx - token.idx for other in token._.sense_tokens] == offsets


def texts(language):
    return list(json.loads(Path(f"out/{language}.json").read_text()))


def test_docs(language):
    docs = list(DocBin().from_disk(f"out/{language}.spacy").get_docs(spacy.blank(language).vocab))
    check(docs, language)
    for synset in (token._.synset for token in docs[-1] if token.text == "selfie"):
        assert synset is None or synset.definition() == "a photo of oneself"


def test_a_pipeline_also_after_saving_it_again(language):
    nlp = spacy.load(f"out/{language}")
    nlp.to_disk("again")
    for each in (nlp, spacy.load("again")):
        check(list(each.pipe(texts(language))), language)


def test_a_model(language):
    nlp, source = spacy.blank(language), "out/model" if language == "en" else "out/es/ewiser"
    nlp.add_pipe("ewiser", config={"source": source, "precision": "float32"})
    check(list(nlp.pipe(texts(language))), language)


def test_newer_formats_ask_for_an_upgrade(make_nlp, tmp_path):
    (tmp_path / "manifest.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(ModelError, match="format 99.*Upgrade"):
        make_nlp(source=str(tmp_path))("bank")
    doc = spacy.blank("en")("bank")
    doc.user_data["._.", "ewiser_record", 0, None] = (99,)
    with pytest.raises(ModelError, match="format 99.*Upgrade"):
        doc[0]._.get("synset")
