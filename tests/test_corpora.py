import gzip
import zipfile

import pytest
from conftest import GOLD, XML

from spacy_ewiser.corpora import raganato
from spacy_ewiser.corpora.document import Document
from spacy_ewiser.corpora.glosstag import read_tagged_definitions
from spacy_ewiser.corpora.semcor import read_semcor
from spacy_ewiser.inventory.index import shipped_index
from spacy_ewiser.training import variations
from spacy_ewiser.util.errors import CorpusError

SEMCOR = """<contextfile><context><p><s>
<wf pos="NNP" lemma="person" lexsn="1:03:00::" pn="person">Ann_Lee</wf>
<wf pos="VB" lemma="turn_down" lexsn="2:40:00::;2:32:00::">turned_down</wf>
<wf cmd="ignore" pos="DT">the</wf><wf pos="NN" lemma="offer" lexsn="1:10:01::">offer</wf>
<punc>.</punc></s><s>
<wf pos="VB" lemma="turn_down" lexsn="2:40:00::">Turn</wf><wf cmd="tag" pos="NN">glasses</wf>
<wf cmd="ignore" dc="-2" pos="RB">down</wf><wf pos="RB" lemma="gone" lexsn="4:09:09::">now</wf>
</s></p></context></contextfile>"""


@pytest.fixture
def keys():
    return shipped_index().key_synsets


@pytest.fixture
def semcor(tmp_path):
    with zipfile.ZipFile(tmp_path / "semcor.zip", "w") as archive:
        archive.writestr("semcor/brown1/tagfiles/br-a01.xml", SEMCOR)
    return tmp_path / "semcor.zip"


def labels(document):
    return [
        ("+".join(document.text[a:b] for a, b in unit.spans), unit.reason or len(unit.keys))
        for unit in document.mentions
    ]


def test_tokens_become_running_text():
    tokens = [
        "``",
        "He",
        "is",
        "n't",
        "-LRB-",
        "yet",
        "-RRB-",
        ",",
        "''",
        "she",
        "said",
        ",",
        "``",
        "worth",
        "$",
        "5",
        ".",
        "``",
    ]
    document, spans = Document.from_sentences("d", [tokens, ["Next", "."]])
    assert document.text == '"He isn\'t (yet)," she said, "worth $5." Next.'
    assert [document.text[a:b] for a, b in spans[1:4]] == ["He", "is", "n't"]


def test_semcor(semcor, keys):
    (document,) = read_semcor(semcor, keys)
    assert document.text == "Ann Lee turned down the offer. Turn glasses down now"
    assert labels(document) == [
        ("Ann Lee", "name"),
        ("turned down", 2),
        ("the", "function word"),
        ("offer", 1),
        ("Turn+down", 1),
        ("glasses", "unlabelled"),
        ("now", "unlabelled"),
    ]


def test_a_moved_particle_keeps_every_label_on_its_words(semcor, keys):
    first, second = variations.sentences(next(read_semcor(semcor, keys)))
    moved = variations.with_particle_moved(first, shipped_index())
    assert moved.text == "Ann Lee turned the offer down."
    assert labels(moved)[1:] == [("turned+down", 2), ("the", "function word"), ("offer", 1)]
    assert variations.with_particle_moved(second, shipped_index()) is None
    assert labels(variations.casual(second))[0] == ("turn+down", 1)


def test_gloss_corpus(tmp_path, keys):
    xml = """<wordnet><synset id="v1"><terms><term>refuse</term></terms><def>
    <cf coll="a"><glob coll="a"><id sk="turn_down%2:40:00::"/></glob>turn</cf>
    <wf><id sk="huge%3:00:01:large:00"/>huge</wf>
    <wf><id sk="purposefully_ignored%0:00:00::"/>it</wf>
    <cf coll="a">down</cf></def></synset></wordnet>"""
    (tmp_path / "verb.xml.gz").write_bytes(gzip.compress(xml.encode()))
    (document,) = read_tagged_definitions(tmp_path / "verb.xml.gz", keys)
    assert document.text == "refuse: turn huge it down"
    assert labels(document) == [("turn+down", 1), ("huge", 1)]
    (tmp_path / "verb.xml.gz").write_bytes(gzip.compress(xml.encode())[:-20])
    with pytest.raises(CorpusError, match="verb.xml.gz is cut off"):
        list(read_tagged_definitions(tmp_path / "verb.xml.gz", keys))


def test_raganato(corpus, keys):
    (document,) = raganato.read_corpus(corpus, keys)
    assert document.text == "The river's interest rates banked."
    assert [len(unit.keys) for unit in raganato.instances([document])] == [1, 1, 2]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("tiny.data.xml", XML[:200], "tiny.data.xml is cut off.*line 5"),
        ("tiny.data.xml", "", "tiny.data.xml is cut off"),
        ("tiny.data.xml", XML.replace("t001", "t000"), "an id of its own"),
        ("tiny.gold.key.txt", GOLD[:-4], "line 3.*cut off"),
        ("tiny.gold.key.txt", GOLD[:31], "no WordNet 3.0 sense for d000.s000.t001"),
        ("tiny.gold.key.txt", GOLD + "d9 river%1:17:00::", "lacks d9"),
    ],
)
def test_a_broken_corpus_names_the_place(corpus, keys, name, content, message):
    corpus.with_name(name).write_text(content)
    with pytest.raises(CorpusError, match=message):
        raganato.read_corpus(corpus, keys)


def test_a_cut_off_semcor(semcor, keys):
    semcor.write_bytes(semcor.read_bytes()[:-40])
    with pytest.raises(CorpusError, match="fetch it again"):
        list(read_semcor(semcor, keys))
