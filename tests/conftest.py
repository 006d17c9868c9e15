"""A tiny encoder, a miniature wordnet and a model over both; and what the other tests need."""

import io
import os
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import nltk
import numpy as np
import pytest
import spacy
import torch
from hypothesis import settings
from tokenizers import ByteLevelBPETokenizer
from transformers import RobertaConfig, RobertaModel, RobertaTokenizer

from spacy_ewiser.cli.main import main
from spacy_ewiser.embeddings.views import Space, fact_views
from spacy_ewiser.encoders.checkpoint import fingerprint, load_checkpoint
from spacy_ewiser.encoders.protocol import EncoderSpec
from spacy_ewiser.heads.heads import Heads, HeadSpec
from spacy_ewiser.heads.rows import FUNCTION_TAG, NAME_TAG
from spacy_ewiser.heads.structured import quantise
from spacy_ewiser.inventory import ids
from spacy_ewiser.inventory.index import Index, SynsetFacts, shipped_index
from spacy_ewiser.wsd.bundle import Bundle

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")

DATA = Path(os.environ.get("EWISER_DATA") or Path(__file__).parents[2] / "shared" / "data")
LEMMAS = ["bank", "river", "glass", "glasses", "turn_down", "interest_rate", "interest", "offer"]
LEMMAS.append("down")
TEXTS = [
    "She sat on the bank of the river.",
    "The bank turned the offer down, and interest rates rose.",
    "Glasses of interest.\n\nA river bank, a glass and an offer. " * 12,
]
WIDTH = 32


def save_encoder(folder, seed):
    torch.manual_seed(seed)
    trained = ByteLevelBPETokenizer()
    specials = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    trained.train_from_iterator(TEXTS, 330, 1, show_progress=False, special_tokens=specials)
    trained.save_model(str(folder))
    RobertaTokenizer.from_pretrained(folder, model_max_length=512).save_pretrained(folder)
    config = RobertaConfig(
        vocab_size=trained.get_vocab_size(),
        hidden_size=WIDTH,
        num_hidden_layers=4,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=514,
        initializer_range=0.1,
    )
    RobertaModel(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def tiny_spec(tmp_path_factory):
    spec = EncoderSpec(save_encoder(tmp_path_factory.mktemp("encoder"), seed=0), (2, 3), 64)
    return replace(spec, fingerprint=fingerprint(load_checkpoint(spec)[0], spec.depth))


@pytest.fixture(scope="session")
def other_encoder(tmp_path_factory):
    return save_encoder(tmp_path_factory.mktemp("other"), seed=1)


@pytest.fixture(scope="session")
def tiny_index():
    """The senses of a few lemmas, under their real ids, in a ring of made-up relations."""
    full = shipped_index()
    senses = [(k, s) for k, s in full.key_synsets.items() if ids.key_lemma(k) in LEMMAS]
    synsets = sorted({synset for _, synset in senses})
    facts = [
        SynsetFacts(synset, "name.n.01", "noun.act", ["name"], {"hypernym": synsets[i - 2 : i]})
        for i, synset in enumerate(synsets)
    ]
    return Index.compile(facts, senses, [])


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory, tiny_spec, tiny_index):
    """Untrained, but leaning to give a sense wherever there is a candidate."""
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    views = {
        name: random.normal(size=(len(tiny_index), WIDTH)) for name in ("definition", "sentence")
    }
    views |= fact_views(tiny_index)
    space = replace(Space.fit(views, dict.fromkeys(views, 1), 16), sentence_encoder=tiny_spec)
    vectors = space.embed(views)
    heads = Heads(
        HeadSpec(WIDTH, ("hypernym",), 16, 16, 8, 4, 0.5, True), tiny_index, *quantise(vectors)
    ).randomised()
    with torch.no_grad():
        heads.tagger.output.bias[[FUNCTION_TAG, NAME_TAG]] = -3
        heads.topic_weights[:] = torch.tensor([0.9, 0, 0.5, 0.2])
        heads.judge.output.bias[:] = 3
    folder = tmp_path_factory.mktemp("model")
    Bundle(("en", "xx"), tiny_spec, heads, space).save(folder)
    return folder


@pytest.fixture(scope="session")
def make_nlp(tiny_model, tmp_path_factory):
    cache = tmp_path_factory.mktemp("cache")

    def make(nlp=None, **config):
        nlp = nlp or spacy.blank("en")
        nlp.add_pipe("ewiser", config={"source": str(tiny_model), **config})
        return nlp

    make.cache = cache
    return make


@pytest.fixture(autouse=True)
def private_cache(request, monkeypatch):
    """Tiny encoders stay out of the user's own cache."""
    if "tiny_spec" in request.fixturenames:
        monkeypatch.setenv("EWISER_CACHE", str(request.getfixturevalue("make_nlp").cache))


@pytest.fixture
def nlp(make_nlp):
    return make_nlp()


@pytest.fixture(scope="session")
def shipped():
    nlp = spacy.blank("en")
    nlp.add_pipe("ewiser")
    nlp("Load the encoder.")
    return nlp


@pytest.fixture(scope="session")
def data():
    if not (DATA / "english").is_dir():
        pytest.skip("needs the corpora: set EWISER_DATA to their folder")
    return DATA


@pytest.fixture(scope="session")
def wordnet(tmp_path_factory):
    """NLTK's reader, which `Synset` then uses too."""
    from spacy_ewiser.inventory import nltk_wordnet

    archive = DATA / "nltk_data" / "corpora" / "wordnet.zip"
    if archive.exists():
        folder = tmp_path_factory.mktemp("nltk_data")
        (folder / "corpora").mkdir(mode=0o755)
        Path(shutil.copyfile(archive, folder / "corpora" / archive.name)).chmod(0o644)
        nltk.data.path.insert(0, str(folder))
    if nltk_wordnet._find() is None:
        pytest.skip("needs NLTK's WordNet: run `python -m nltk.downloader wordnet`")
    return nltk_wordnet.shared_reader()


def senses_of(doc):
    return [(t._.sense_key, t._.no_sense_reason, [(s.id, p) for s, p in t._.senses]) for t in doc]


XML = """<corpus><text id="d000"><sentence id="d000.s000">
<wf lemma="the" pos="DET">The</wf>
<instance id="d000.s000.t000" lemma="river" pos="NOUN">river</instance>
<wf lemma="'s" pos="PRT">&apos;s</wf>
<instance id="d000.s000.t001" lemma="interest_rate" pos="NOUN">interest rates</instance>
<instance id="d000.s000.t002" lemma="bank" pos="VERB">banked</instance>
<wf lemma="." pos=".">.</wf>
</sentence></text></corpus>
"""
GOLD = """d000.s000.t000 river%1:17:00::
d000.s000.t001 interest_rate%1:21:00::
d000.s000.t002 bank%2:40:00:: bank%2:40:02::
"""


@pytest.fixture
def corpus(tmp_path):
    (tmp_path / "tiny.gold.key.txt").write_text(GOLD)
    (tmp_path / "tiny.data.xml").write_text(XML)
    return tmp_path / "tiny.data.xml"


SPANISH = """# Test\tspa\thttp://example.org\tMIT
08420278-n\tspa:lemma\tbanco
02787772-n\tlemma\tbanco
09213565-n\tspa:lemma\torilla
09213565-n\tspa:def\t0\tterreno junto al agua
09213565-n\tals:lemma\tbreg
09411430-n\tspa:lemma\trío
13319032-n\tspa:lemma\ttipo de interés
07164546-n\tspa:lemma\tcuenta
"""
SPANISH_XML = """<corpus lang="es"><text id="d000"><sentence id="d000.s000">
<instance id="t0" lemma="banco" pos="NOUN">Bancos</instance>
<instance id="t1" lemma="río" pos="NOUN">ríos</instance>
<instance id="t2" lemma="orilla" pos="NOUN">orilla</instance>
<instance id="t3" lemma="nada" pos="NOUN">nada</instance>
</sentence></text></corpus>
"""
SPANISH_GOLD = "t0 wn:08420278n wn:02787772n\nt1 wn:09411430n\nt2 wn:09411430n\nt3 wn:09411430n\n"


@pytest.fixture
def lexicons(tmp_path_factory, monkeypatch):
    """NLTK has only a Spanish lexicon, in packages as it downloads them."""
    folder = tmp_path_factory.mktemp("omw")
    (folder / "corpora" / "extended_omw").mkdir(parents=True)
    with zipfile.ZipFile(folder / "corpora" / "omw-2.0.zip", "w") as archive:
        archive.writestr("omw-2.0/mcr/wn-data-spa.tab", SPANISH + "00000001-n\tlemma\tperdido\n")
    for path in (folder / "corpora", folder / "corpora" / "omw-2.0.zip"):
        path.chmod(0o755)
    monkeypatch.setattr("nltk.data.path", [str(folder), *nltk.data.path])
    return folder


@pytest.fixture
def ewiser(tiny_model, tiny_spec, capsysbinary, monkeypatch):
    """Run the command; its output, or its error if it `fails`."""

    def run(*arguments, stdin="", fails=False):
        monkeypatch.setattr("spacy_ewiser.pipeline.options._built", {})
        data = stdin.encode() if isinstance(stdin, str) else stdin
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(data))))
        status = main([str(arguments[0]), "--model", str(tiny_model), *map(str, arguments[1:])])
        out, err = capsysbinary.readouterr()
        assert status == (1 if fails else 0), err
        run.messages = err.decode()
        return (err if fails else out).decode()

    return run
