import itertools
import json
import pickle
import shutil
import unicodedata
from dataclasses import replace

import numpy as np
import pytest
import spacy
import torch
from conftest import SPANISH, SPANISH_GOLD, SPANISH_XML, senses_of
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc
from spacy.training import Example

from spacy_ewiser import Synset
from spacy_ewiser.inventory import nltk_wordnet
from spacy_ewiser.inventory.multilingual import omw
from spacy_ewiser.inventory.multilingual.lexicon import ForeignLexicon
from spacy_ewiser.inventory.multilingual.paradigms import Paradigms
from spacy_ewiser.inventory.multilingual.tab_files import read_lemmas, spelt, write_lemmas
from spacy_ewiser.util.errors import CorpusError, SettingError, WordNetError
from spacy_ewiser.wsd.bundle import Bundle

RIVER, RATE, OFFER = "09411430-n", "13319032-n", "07164546-n"
TEXT = "Los bancos del río suben los tipos de interés."


@pytest.fixture
def tab(tmp_path):
    def write(text=SPANISH, name="es.tab"):
        (tmp_path / name).write_text(text)
        return str(tmp_path / name)

    return write


@pytest.fixture
def spanish(make_nlp, tab):
    return make_nlp(spacy.blank("es"), lexicon=tab())


def test_inflected_words_and_multiwords_get_the_lexicons_senses(spanish):
    doc = spanish(TEXT)
    assert {s.id for s, _ in doc[1]._.senses} == {"08420278-n", "02787772-n"}
    assert (doc[3]._.synset_id, doc[3]._.sense_key, doc[3]._.supersense) == (
        RIVER,
        None,
        "noun.object",
    )
    assert doc[6]._.synset_id == RATE and doc[6]._.sense_tokens == list(doc[6:9])
    assert spanish("las cuentas")[1]._.synset_id == OFFER  # which is also a form of "contar"
    assert [t._.no_sense_reason for t in spanish("river breg")] == ["not in WordNet"] * 2


@pytest.mark.parametrize("word", ["Ríos", "RÍOS", "RIO", unicodedata.normalize("NFD", "ríos")])
def test_however_a_word_is_typed_it_finds_its_lemma(spanish, word):
    assert [token._.synset_id for token in spanish(word)] == [RIVER]


def test_a_full_stop_that_stays_on_a_decomposed_accent(make_nlp, tab):
    nlp = make_nlp(spacy.blank("it"), lexicon=tab(f"{RIVER}\tlemma\tcittà\n"))
    assert nlp(unicodedata.normalize("NFD", "Una città."))[1]._.synset_id == RIVER


@pytest.mark.parametrize("text", ["l'acqua", "L’ACQUA", "dell'acqua", "le acque"])
def test_elisions_split_or_not(make_nlp, tab, text):
    file = tab(f"{RIVER}\tita:lemma\tacqua\n{RATE}\tita:lemma\ttasso d'interesse\n")
    nlp = make_nlp(spacy.blank("it"), lexicon=file)
    for doc in (nlp(text), nlp(Doc(nlp.vocab, text.split()))):
        assert doc[-1]._.synset_id == RIVER
    assert {token._.synset_id for token in nlp("tassi d’interesse")} == {RATE}


def test_a_word_with_two_endings(make_nlp, tab):
    nlp = make_nlp(spacy.blank("hu"), lexicon=tab(f"{RIVER}\tlemma\tkönyv\n"))
    assert nlp("könyvet")[0]._.synset_id == RIVER


ITALIAN_VERBS = (
    "parl am cant mand compr arriv aspett cerc chiam guard impar torn trov pens ascolt aiut "
    "abit entr cammin divent inizi spieg sembr prepar port"
)


def test_a_form_that_the_lemmatiser_takes_for_a_noun_is_still_a_verb(tiny_index):
    verb, other = [name for name in tiny_index.synset_ids if name.endswith("v")][:2]
    infinitives = [f"{stem}are" for stem in ITALIAN_VERBS.split()]
    lemmas = [(lemma, verb if lemma == "portare" else other) for lemma in infinitives]
    lemmas += [(lemma, RIVER) for lemma in (*infinitives[:-1], "porta", "porto", "altare")]
    lemmas += [(lemma + "si", other) for lemma in ("portar", "port")]

    def found(lemmas, form):
        index = tiny_index.with_lemmas(sorted(lemmas))
        by_pos = ForeignLexicon(index, "it").choices(form)
        return [[index.entry_lemmas[index.sense_entries[s]] for s, _ in rows] for rows in by_pos]

    # With the verbs as nouns too, no lemma is left to show how either inflects.
    assert found(lemmas, "porta")[:2] == [["porta"], []]
    assert found(lemmas, "alto")[0] == []
    lemmas = [pair for pair in lemmas if pair[1] != RIVER or pair[0] not in infinitives]
    assert found(lemmas, "porta")[:2] == [["porta"], ["portare"]]


@given(st.text("abc", max_size=7), st.sets(st.text("abc", min_size=3, max_size=6), max_size=30))
def test_only_a_regular_ending_leads_to_a_lemma(form, stems):
    stems |= {"".join(letters) for letters in itertools.product("xyz", repeat=3)}
    paradigms = Paradigms(
        [stem + "er" for stem in stems], (), lambda form, lemma: form == lemma[:-2] + "o"
    )
    assert list(paradigms.lemmas_of(form + "o")) == [form + "er"] * (form in stems)
    assert list(paradigms.lemmas_of(form + "u")) == []


def test_a_part_of_speech_that_the_lexicon_lacks_keeps_its_share(spanish):
    assert spanish("río")[0]._.sense_prob < 0.7  # the untrained tagger has no leaning


def test_a_given_lemma_is_used(spanish):
    doc = Doc(spanish.vocab, ["bancos"], lemmas=["Río"], pos=["NOUN"])
    assert spanish(doc)[0]._.synset_id == RIVER


def test_a_saved_pipeline_keeps_its_merged_lexicon(make_nlp, tab, tmp_path):
    nlp = make_nlp(spacy.blank("es"), lexicon=[tab(), tab(f"{RATE}\tlemma\tRío\n", "more.tab")])
    wanted = senses_of(nlp(TEXT))
    assert {synset for synset, _ in wanted[3][2]} == {RIVER, RATE}
    nlp.to_disk(tmp_path / "saved")
    (tmp_path / "es.tab").unlink()
    as_source = make_nlp(spacy.blank("es"), source=str(tmp_path / "saved/ewiser"))
    for again in (spacy.load(tmp_path / "saved"), pickle.loads(pickle.dumps(nlp)), as_source):
        assert senses_of(again(TEXT)) == wanted
    with pytest.raises(SettingError, match=r"'en'.*covers only \['es'\]"):
        make_nlp(source=str(tmp_path / "saved/ewiser"))("bank")


def test_training_in_spanish_reaches_the_saved_model(spanish, tmp_path):
    reference = spanish.make_doc(TEXT)
    reference[1]._.synset_id = wanted = spanish(TEXT)[1]._.senses[1][0].id
    examples = [Example(spanish.make_doc(TEXT), reference)]
    optimizer = spanish.initialize(lambda: examples)
    optimizer.learn_rate = 0.01
    for _ in range(20):
        spanish.update(examples, sgd=optimizer)
    spanish.to_disk(tmp_path / "saved")
    assert spanish(TEXT)[1]._.synset_id == wanted
    assert senses_of(spacy.load(tmp_path / "saved")(TEXT)) == senses_of(spanish(TEXT))


def test_the_open_multilingual_wordnet_is_the_default(make_nlp, spanish, lexicons):
    assert senses_of(make_nlp(spacy.blank("es"))(TEXT)) == senses_of(spanish(TEXT))
    with pytest.raises(SettingError, match="no lexicon for 'hu'.*has none.*--lexicon"):
        make_nlp(spacy.blank("hu"))("bank")


def test_it_is_fetched_on_first_use_or_copied(lexicons, tiny_index, tab, tmp_path, monkeypatch):
    monkeypatch.setenv("EWISER_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("nltk.data.path", [str(tmp_path / "nltk")])
    monkeypatch.setattr(nltk_wordnet, "try_download", lambda package: None)
    with pytest.raises(SettingError, match="cannot download omw-2.0 and extended_omw"):
        omw.lemmas_of("es", (), tiny_index.synset_rows)
    monkeypatch.setattr(
        nltk_wordnet,
        "try_download",
        lambda _: shutil.copytree(lexicons, tmp_path / "nltk", dirs_exist_ok=True),
    )
    assert ("río", RIVER) in omw.lemmas_of("es", (), tiny_index.synset_rows)[0]
    shutil.rmtree(tmp_path / "nltk")
    monkeypatch.delattr(nltk_wordnet, "try_download")
    tab(f"{RIVER}\thun:lemma\tfolyó\n", "wn-wikt-hun.tab")
    assert omw.keep_copies(tmp_path) == 1
    assert omw.lemmas_of("hu", (), tiny_index.synset_rows)[0] == [("folyó", RIVER)]


def test_an_english_model_is_refused(tiny_model, make_nlp, tab, tmp_path):
    replace(Bundle.load(tiny_model), languages=("en",)).save(tmp_path / "english")
    with pytest.raises(SettingError, match="'es'.*covers only"):
        make_nlp(spacy.blank("es"), source=str(tmp_path / "english"), lexicon=tab())("banco")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("09236472-n\tlemma\torilla", "line 10: WordNet 3.0 has no synset 09236472-n"),
        (f"{RIVER}\tlemma\t", "line 10: expected a synset"),
        (f"{RIVER}\trío", "line 10: expected"),
        (f"{RIVER}\tlema\trío", "line 10: expected"),
        (f"{RIVER}\tlemma\trío\tarroyo", "line 10: expected"),
        ("9411430\tlemma\trío", "line 10: expected"),
    ],
)
def test_a_broken_line_is_refused(make_nlp, tab, line, cause):
    with pytest.raises(CorpusError, match=f"es.tab, {cause}"):
        make_nlp(spacy.blank("es"), lexicon=tab(SPANISH + line))("río")


def test_a_stray_tab_in_the_first_row_is_no_column():
    with pytest.raises(CorpusError, match="line 1"):
        read_lemmas(f"{RIVER}\tlemma\tel\trío\n{RIVER}\tlemma\tarroyo", "", "es", {RIVER})


def test_a_lexicon_of_another_language_is_refused(make_nlp, tab):
    with pytest.raises(CorpusError, match="no lemma of the pipeline's language"):
        make_nlp(spacy.blank("es"), lexicon=tab(f"{RIVER}\tita:lemma\tfiume\n"))("río")


@pytest.mark.parametrize(
    "row",
    [
        "{},lemma,el río,,",
        '"{}";"spa:lemma";"el río"',
        " {} \tlemma\t El  Río\t",
        "{} lemma el_río",
        "synset\ttype\tword\n{}\t\tlemma\tel río\tchecked",
        "el río\tlemma\t{}",
    ],
)
def test_a_row_as_people_save_it(row):
    assert read_lemmas(row.format(RIVER), "", "es", {RIVER}) == [("el_río", RIVER)]


@given(st.text(st.sampled_from("aéñ\"',;# _\t-"), min_size=1))
def test_a_stored_lexicon_reads_back(word):
    lemmas = [(spelt(f"a{word}"), RIVER)]
    assert read_lemmas(write_lemmas(lemmas).decode(), "", "es", {RIVER}) == lemmas


def test_the_command_line_in_spanish(ewiser, tab, tmp_path):
    options = "--lang", "es", "--lexicon", tab()
    corpus = tab(SPANISH_XML, "es.data.xml")
    tab(SPANISH_GOLD, "es.gold.key.txt")
    keys = ewiser("annotate", corpus, "--format", "keys", *options).splitlines()
    assert keys[1:] == ["t1 wn:09411430n", "t2 wn:09213565n"]
    scores = ewiser("evaluate", corpus, *options).splitlines()[1].split()
    assert scores == ["es", "4", "50.0", "100.0", "100.0", "57.1"]
    for command in ("annotate", "evaluate"):
        assert "Give --lang es" in ewiser(command, corpus, fails=True)
    conllu = ewiser("annotate", "--format", "conllu", *options, stdin="río")
    assert f"SynsetId={RIVER}|SenseProb=" in conllu
    (token,) = json.loads(ewiser("annotate", "--format", "jsonl", *options, stdin="río"))["tokens"]
    assert (token["synset"], token["sense_key"]) == ("river.n.01", None)


def test_with_no_lexicon_all_synsets_are_ranked(make_nlp, tiny_index):
    few, every = (make_nlp(spacy.blank("hu"), top_k=k)("A folyó partján, 12.") for k in (3, 1000))
    chances = [chance for _, chance in every[1]._.senses]
    assert len({synset for synset, _ in every[1]._.senses}) == len(tiny_index)
    assert chances == sorted(chances, reverse=True) and 0.5 < sum(chances) <= 1.001
    assert dict(few[1]._.senses) == pytest.approx(dict(every[1]._.senses[:3]), rel=0.01)
    assert few[3]._.no_sense_reason == "punctuation"
    assert make_nlp(spacy.blank("hu"), top_k=3)("...")[0]._.synset is None


def test_all_logits_are_the_candidates_own(tiny_model):
    head, queries = Bundle.load(tiny_model).heads.senses, torch.randn(3, 16)
    head.output.column_scales.uniform_(0.5, 2)
    expected = queries @ head.output(np.arange(len(head.index))).T
    torch.testing.assert_close(head.all_logits(queries), expected)


@pytest.mark.parametrize(
    ("language", "lemmas", "typed"),
    [
        ("ar", ["عِلْم", "عَلَم"], "علم"),
        ("ar", ["عِلْم", "عَلَم"], "عَلم"),
        ("ar", ["إِنْسَان", "إنسـان"], "انسان"),
        ("ar", ["كُرَة القَدَم", "كُرَةُ القَدَمِ"], "كرة القدم"),
        ("he", ["סֵפֶר", "!סַפָּר"], "ספר"),
        ("he", ["שֻׁלְחָן", "שׁוּלְחָן"], "שולחן"),
        ("he", ["סִפּוּר", "סיפור"], "סיפור"),
        ("he", ["בֹּקֶר", "בּוֹקֵר"], "בוקר"),
        ("he", ["בֵּית-סֵפֶר", "בֵּית־סֵפֶר"], "בית ספר"),
        ("es", ["número", "numeró"], "NUMERO"),
    ],
)
def test_lemmas_that_differ_in_their_marks_are_all_reached(make_nlp, tab, language, lemmas, typed):
    rows = (f"{s}\tlemma\t{lemma}\n" for s, lemma in zip((RIVER, RATE), lemmas, strict=True))
    nlp = make_nlp(spacy.blank(language), lexicon=tab("".join(rows)))
    assert {synset.id for synset, _ in nlp(typed)[0]._.senses} == {RIVER, RATE}


def test_a_saved_lexicon_keeps_its_makers_credit(spanish, tmp_path):
    spanish.to_disk(tmp_path / "first")
    spacy.load(tmp_path / "first").to_disk(tmp_path / "second")
    saved = (tmp_path / "second/ewiser/lexicon.tab").read_text()
    assert saved.startswith(SPANISH.partition("\n")[0])


def test_nltk_reads_the_package_that_we_fetch(wordnet, lexicons, monkeypatch):
    fetched = []
    monkeypatch.setattr(nltk_wordnet, "_reader", None)
    monkeypatch.setattr(nltk_wordnet, "try_download", fetched.append)
    (lexicons / "corpora/omw-2.0.zip").rename(lexicons / "later.zip")
    if nltk_wordnet.package_path("omw-2.0") or nltk_wordnet.package_path("omw-1.4"):
        pytest.skip("needs NLTK's data to lack the Open Multilingual Wordnet")
    omw.download()
    with pytest.raises(WordNetError, match="omw-2.0 is missing"):
        Synset(RIVER).lemma_names("spa")
    (lexicons / "later.zip").rename(lexicons / "corpora/omw-2.0.zip")
    assert Synset(RIVER).lemma_names("spa") == ["río"] and set(fetched) == {"omw-2.0"}
