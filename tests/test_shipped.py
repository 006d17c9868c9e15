"""The shipped model, with its real encoder."""

import textwrap

import pytest
import spacy
from conftest import TEXTS, senses_of
from test_labels import line

from spacy_ewiser import Synset
from spacy_ewiser.cli.main import main
from spacy_ewiser.evaluation.benchmark import ALL, Benchmark
from spacy_ewiser.inventory.index import SHIPPED_MODELS
from spacy_ewiser.pipeline.corpus import GIVEN
from spacy_ewiser.wsd.bundle import Bundle

# For each word: a reason for no sense, a synset's name, or the start of a sense key.
SAMPLES = [
    ("She sat on the bank of the river.", {"bank": "bank.n.01"}),
    ("He left it in May.", dict.fromkeys(["He", "it", "in"], "function word")),
    ("He left it in May.", {"left": "leave%2", "May": "may.n.01"}),
    ("It may rain, and I can wait.", dict.fromkeys(["It", "may", "I", "can"], "function word")),
    ("She has been running.", {"has": "function word", "been": "function word"}),
    ("Ms Baker thanked the baker.", {"Baker": "name", "baker": "baker%1:18"}),
    ("Apple sued Samsung, and Bush spoke in Paris.", {"Apple": "name", "Paris": "paris.n.01"}),
    ("She cleaned her glasses and read on.", {"glasses": "spectacles.n.01"}),
    ("He filled two glasses with wine.", {"glasses": "glass.n.02"}),
    ("They turned the offer down.", {"turned": "turn_down%", "down": "turn_down%"}),
    ("He looked the word up in a dictionary.", {"looked": "look_up%", "up": "look_up%"}),
    ("She put it off again.", {"put": "put_off%", "off": "put_off%"}),
    ("They called the meeting off.", {"called": "call_off%", "off": "call_off%"}),
    ("A bat flew out of the cave.", {"bat": "bat.n.01"}),
    ("The virus infected my laptop.", {"virus": "virus.n.03"}),
    ("They turned down the lane.", {"turned": "turn%2"}),
    ("He put the book on the table.", {"put": "put%2", "on": "function word"}),
    ("Interest rates rose.", {"Interest": "interest_rate%", "rates": "interest_rate%"}),
    ("The data look better now.", {"data": "data%1", "look": "look%2", "better": "better%3"}),
    ("She posted a selfie.", {"selfie": "not in WordNet"}),
    ("A crane lifted the beam.", {"crane": "crane.n.04"}),
    ("A crane waded in the marsh.", {"crane": "crane.n.05"}),
    ("Banks raised rates.", {"Banks": "bank%1:14"}),
    ("Water boils quickly.", {"Water": "water%1"}),
]


@pytest.mark.parametrize(("text", "wanted"), SAMPLES)
def test_raw_text(shipped, text, wanted):
    tokens = {token.text: token._ for token in shipped(text)}
    for word, value in wanted.items():
        token = tokens[word]
        found = token.no_sense_reason or (token.sense_key if "%" in value else token.synset.name())
        assert found.startswith(value), word


def test_the_same_senses_alone_in_a_batch_and_in_two_processes(shipped):
    alone = [senses_of(shipped(text)) for text in TEXTS]
    assert list(map(senses_of, shipped.pipe(TEXTS))) == alone
    assert list(map(senses_of, shipped.pipe(TEXTS, n_process=2, batch_size=1))) == alone


@pytest.mark.parametrize(
    "retype",
    [str.upper, str.lower, lambda s: s.replace("'", "’"), lambda s: textwrap.fill(s, 12)],
)
def test_how_a_sentence_is_typed_does_not_matter(shipped, retype):
    text = "The bank's interest rates rose sharply after the long strike."
    plain, retyped = (
        [t._.synset for t in shipped(s) if not t.is_space] for s in (text, retype(text))
    )
    assert retyped == plain


def test_the_model_card_has_the_score_of_these_weights(data):
    nlp, benchmark = spacy.blank("en"), Benchmark(data / ALL)
    nlp.add_pipe("ewiser", config=GIVEN)
    f1 = benchmark.f1(benchmark.run(nlp))
    card = (SHIPPED_MODELS / "en" / "README.md").read_text()
    stated = float(card.partition("lemmas and tags |")[2].split()[0])
    assert f1 == pytest.approx(stated, abs=0.3)  # int8 differs a little between processors
    assert f1 >= 80.1


@pytest.mark.parametrize(
    ("language", "text", "word", "wanted"),
    [
        ("es", "Se sentaron en los bancos del parque.", "bancos", "02828884-n"),
        ("es", "El banco subió los tipos de interés.", "banco", "08420278-n"),
        ("hu", "A bankban pénzt váltottunk.", "bankban", "08420278-n"),
    ],
)
def test_another_language_picks_the_multilingual_model(tmp_path, language, text, word, wanted):
    synsets = "02828884-n", "08420278-n", "07995453-n", "09213565-n"
    rows = (f"{synset}\tlemma\t{lemma}\n" for synset in synsets for lemma in ("banco", "bank"))
    (tmp_path / "tab").write_text("".join(rows))
    nlp = spacy.blank(language)
    nlp.add_pipe("ewiser", config={"lexicon": str(tmp_path / "tab")})
    assert {token.text: token._.synset_id for token in nlp(text)}[word] == wanted


def test_a_saved_multilingual_model_has_the_files_that_the_package_shares(tmp_path):
    Bundle.load(SHIPPED_MODELS / "multilingual").save(tmp_path)
    for name in ("index.safetensors", "synsets.safetensors"):
        assert not (SHIPPED_MODELS / "multilingual" / name).exists()
        assert (tmp_path / name).read_bytes() == (SHIPPED_MODELS / "en" / name).read_bytes()


def hinted(nlp, text, hint):
    doc = nlp.make_doc(text)
    doc._.sense_context = hint
    return nlp(doc)


def test_a_hint_decides_a_lone_word_and_leaves_a_clear_one(shipped):
    assert (
        hinted(shipped, "crane", "wetland birds and their nests")[0]._.supersense == "noun.animal"
    )
    assert hinted(shipped, "crane", "construction sites")[0]._.supersense == "noun.artifact"
    doc = hinted(shipped, "The crane lifted the steel beam.", "wetland birds and their nests")
    assert doc[1]._.supersense == "noun.artifact"


def test_a_label_is_evidence_for_its_neighbours(shipped):
    def chance_of_a_bird(label):
        doc = shipped.make_doc("One crane stood beside the other crane.")
        doc[1]._.synset_id = label
        return dict(shipped(doc)[6]._.senses)[Synset("crane.n.05")]

    assert chance_of_a_bird("crane.n.05") > 1.5 * chance_of_a_bird("crane.n.04")


def test_two_labels_do_not_outweigh_a_plain_context(shipped, tmp_path):
    texts = "The plant closed.", "They built a new plant."
    (tmp_path / "labels").write_text("\n".join(line(text, "plant", "plant.n.01") for text in texts))
    assert main(["finetune", str(tmp_path / "labels"), "-o", str(tmp_path / "model")]) == 0
    tuned = spacy.blank("en")
    tuned.add_pipe("ewiser", config={"source": str(tmp_path / "model")})
    assert tuned("Water the plant twice a week.")[2]._.supersense != "noun.artifact"
    before, after = (dict(n(texts[0])[1]._.senses)[Synset("plant.n.01")] for n in (shipped, tuned))
    assert after > before
