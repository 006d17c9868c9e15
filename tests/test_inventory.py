import copy
import os
import pickle
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import spacy

from spacy_ewiser import Synset
from spacy_ewiser.inventory import ids, nltk_wordnet
from spacy_ewiser.inventory.build import id_of
from spacy_ewiser.inventory.index import SHIPPED_MODELS, shipped_index
from spacy_ewiser.inventory.lexicon import Lexicon
from spacy_ewiser.inventory.multiwords import MultiwordFinder
from spacy_ewiser.pipeline.docs import select
from spacy_ewiser.util.errors import WordNetError
from spacy_ewiser.wsd.bundle import Bundle


@pytest.fixture(scope="module")
def finder():
    return MultiwordFinder(Lexicon(shipped_index()))


def lemmas(finder, form, pos, *supplied):
    senses = finder.lexicon.choices(form, *supplied)[ids.POS.index(pos)][:, 0]
    return list(dict.fromkeys(ids.key_lemma(shipped_index().sense_keys[s]) for s in senses))


@pytest.mark.parametrize(
    ("form", "pos", "wanted"),
    [
        ("glasses", "n", ["glasses", "glass"]),
        ("Geese", "n", ["goose"]),
        ("saw", "v", ["saw", "see"]),
        ("boss", "n", ["boss"]),
        ("gas", "n", ["gas"]),
        ("cafés", "n", ["cafe"]),
        ("'m", "v", ["be"]),
        ("change-ringing", "n", ["change_ringing"]),
        ("selfie", "n", []),
    ],
)
def test_plausible_lemmas(finder, form, pos, wanted):
    assert lemmas(finder, form, pos) == wanted


def test_a_predicted_lemma_joins_the_others_and_a_given_one_replaces_them(finder):
    assert lemmas(finder, "glasses", "n", "cup", False) == ["glasses", "glass", "cup"]
    assert lemmas(finder, "glasses", "n", "glass", True) == ["glass"]
    assert lemmas(finder, "geese", "n", "geese", True) == ["goose"]


@pytest.mark.parametrize(
    ("text", "lemma", "words"),
    [
        ("Interest rates rose", "interest_rate", (0, 1)),
        ("two attorneys general", "attorney_general", (1, 2)),
        ("a well known man", "well-known", (1, 2)),
        ("my mothers-in-law", "mother-in-law", (1, 2, 3, 4, 5)),
        ("the bull’s eye", "bull's_eye", (1, 2, 3)),
        ("an interest\nrate", "interest_rate", (1, 2)),
        ("he took the big hat off", "take_off", (1, 5)),
        ("an over-all view", "overall", (1, 2, 3)),
        ("in St. Louis", "st._louis", (1, 2)),
    ],
)
def test_multiwords_are_found(finder, text, lemma, words):
    matches = finder.find(select(spacy.blank("en")(text)).words)
    names = shipped_index().entry_lemmas
    assert (lemma, words) in [(names[e], match.words) for match in matches for e in match.entries]


@pytest.mark.parametrize("text", ["interest. Rates", "interest - rates", "interest\n\nrates"])
def test_a_multiword_does_not_cross_a_break(finder, text):
    assert finder.find(select(spacy.blank("en")(text)).words) == []


def test_a_synset_answers_from_the_index():
    bank = Synset("09213565-n")
    assert (repr(bank), bank.offset(), bank.pos()) == ("Synset('bank.n.01')", 9213565, "n")
    assert (bank.lexname(), bank.lemma_names(), bank.ili) == ("noun.object", ["bank"], "i85041")
    assert pickle.loads(pickle.dumps(bank)) == copy.deepcopy(bank) == bank != "bank.n.01"
    assert not hasattr(bank, "_repr_html_")


@pytest.mark.parametrize(
    "name",
    ["otter.n.02", "otter%1:05:00::", "wn:02444819n", "oewn-02447450-n", " Otter.n.2 "],
)
def test_any_id_makes_a_synset(name):
    assert Synset(name).id == Synset(Synset(name).ili).id == "02444819-n"


@pytest.mark.parametrize("name", ["otter", "otter.n.09", "oewn-00000000-n", "", None, 2444819])
def test_anything_else_is_refused(name):
    with pytest.raises(ValueError, match="names no synset"):
        Synset(name)


def test_an_offset_of_several_parts_of_speech_is_refused():
    with pytest.raises(ValueError, match="00001740-n or 00001740-v"):
        Synset("00001740")


def test_open_english_wordnets_ids_lead_back():
    synsets = list(map(Synset, shipped_index().synset_ids))
    matched = [synset for synset in synsets if synset.oewn_id]
    assert 100_000 < len(matched) < len(synsets) and Synset("paris.n.01").oewn_id is None
    assert [Synset(synset.oewn_id) for synset in matched] == matched


def test_a_vector_is_the_models_own():
    output = Bundle.load(SHIPPED_MODELS / "en").heads.senses.output
    dog = Synset("dog.n.01")
    (own,) = output.embeddings(np.array([shipped_index().synset_rows[dog.id]])).numpy()
    np.testing.assert_allclose(dog.vector, own / np.linalg.norm(own), atol=1e-6)


def test_every_synset_equals_nltks(wordnet):
    theirs = list(wordnet.all_synsets())
    assert len(theirs) == len(shipped_index()) == 117_659
    for synset in theirs:
        ours = Synset(id_of(synset))
        assert ours == synset and synset == ours and hash(ours) == hash(synset)
        for method in ("name", "offset", "pos", "lexname", "lemma_names", "definition", "examples"):
            assert getattr(ours, method)() == getattr(synset, method)()
        # NLTK's order depends on the hash seed.
        for method in ("hypernyms", "hyponyms", "instance_hypernyms", "hypernym_paths"):
            assert sorted(getattr(ours, method)()) == sorted(getattr(synset, method)())


def test_senses_are_in_nltks_order(wordnet):
    index = shipped_index()
    for entry in range(0, len(index.entry_pos), 37):
        ours = [index.synset_ids[index.sense_synsets[sense]] for sense in index.senses(entry)]
        theirs = wordnet.lemmas(index.entry_lemmas[entry], ids.POS[index.entry_pos[entry]])
        assert ours == list(dict.fromkeys(id_of(lemma.synset()) for lemma in theirs))


def test_every_ili_id(data):
    for line in (data / "ili" / "ili-map-pwn30.tab").read_text().splitlines():
        ili, synset = line.split()
        assert Synset(synset.replace("-s", "-a")).ili == ili


def test_other_methods_pass_to_nltk_from_any_thread(wordnet):
    dog, cat = Synset("02084071-n"), Synset("02121620-n")
    assert dog.nltk is wordnet.synset("dog.n.01")
    assert dog.wup_similarity(cat) == dog.nltk.wup_similarity(cat) == pytest.approx(6 / 7)
    assert {type(s) for s in dog.closure(lambda s: s.hypernyms())} == {Synset}
    wordnet._synset_offset_cache.clear()
    synsets = list(map(Synset, shipped_index().synset_ids[::200]))
    with ThreadPoolExecutor(4) as pool:
        depths = list(pool.map(lambda synset: synset.min_depth(), synsets))
    assert depths == [wordnet.synset(synset.name()).min_depth() for synset in synsets]


@pytest.mark.parametrize("change", [(b"WordNet 3.0", b"WordNet 3.1"), (b"02772310", b"02772328")])
def test_another_version_or_build_is_refused(data, tmp_path, change):
    (tmp_path / "corpora").mkdir(mode=0o755)
    archive = tmp_path / "corpora" / "wordnet.zip"
    with (
        zipfile.ZipFile(data / "nltk_data/corpora/wordnet.zip") as real,
        zipfile.ZipFile(archive, "w") as changed,
    ):
        for name in real.namelist():
            changed.writestr(name, real.read(name).replace(*change))
    archive.chmod(0o644)
    with pytest.raises(WordNetError, match="not Princeton's 3.0"):
        nltk_wordnet.open_folder(tmp_path)


def test_missing_wordnet_data_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(nltk_wordnet, "_reader", None)
    monkeypatch.setattr("nltk.data.path", [])
    monkeypatch.setattr("nltk.download", lambda *args, **kwargs: False)
    assert Synset("09213565-n").name() == "bank.n.01"
    for method in ("lemmas", "part_meronyms"):
        with pytest.raises(WordNetError, match="Offline, copy"):
            getattr(Synset("09213565-n"), method)()


def test_the_entry_point_needs_no_import():
    code = "import spacy; spacy.blank('en').add_pipe('ewiser')"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_lemmas_are_safe_in_threads_and_pickle(wordnet):
    synsets = list(map(Synset, shipped_index().synset_ids[::150]))
    lemmas = [lemma for synset in synsets for lemma in synset.lemmas()]

    def facts(lemma):
        return lemma.count(), sorted(map(repr, lemma.derivationally_related_forms()))

    wordnet._synset_offset_cache.clear()
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(facts, lemmas)) == [facts(lemma.nltk) for lemma in lemmas]
    (bad,) = pickle.loads(pickle.dumps(Synset("01123148-a").lemmas()[0])).antonyms()
    assert bad == wordnet.lemma("bad.a.01.bad") and type(bad.synset()) is Synset


def test_a_failed_download_gives_nltks_reason(monkeypatch):
    def refuse(*args, **kwargs):
        raise PermissionError("refusing a proxied fetch")

    monkeypatch.setattr(nltk_wordnet, "_reader", None)
    monkeypatch.setattr(nltk_wordnet, "_find", lambda: None)
    monkeypatch.setattr("nltk.downloader.Downloader._update_index", refuse)
    with pytest.raises(WordNetError, match="refusing a proxied fetch"):
        nltk_wordnet.shared_reader()


def test_a_copy_is_readable_to_nltk_under_any_umask(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "wordnet.zip", "w") as archive:
        archive.writestr("wordnet/README", "")
    monkeypatch.setattr("nltk.data.path", [home := str(tmp_path / "nltk_data")])
    monkeypatch.setattr("nltk.downloader.Downloader.default_download_dir", lambda _: home)
    before = os.umask(0o002)
    try:
        nltk_wordnet.install(tmp_path / "wordnet.zip")
    finally:
        os.umask(before)
    assert nltk_wordnet._find() is not None
