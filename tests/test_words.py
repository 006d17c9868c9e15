from hypothesis import given
from hypothesis import strategies as st

from spacy_ewiser.text.casing import recased
from spacy_ewiser.text.words import pack, select_words


def words_of(text):
    tokens = text.split(" ")
    return select_words(tokens, [True] * len(tokens))[0]


@given(st.sets(st.integers(1, 500), min_size=1), st.integers(1, 120))
def test_packing_covers_everything_once_within_the_limit(ends, limit):
    ends = sorted(ends)
    runs = pack(ends, limit)
    assert [i for start, end in runs for i in range(start, end)] == list(range(ends[-1]))
    for start, end in runs:
        assert 0 < end - start <= limit
        assert end in ends or not any(start < other <= start + limit for other in ends)


def test_packing_leaves_no_short_last_run():
    assert pack(list(range(10, 111, 10)), 100) == [(0, 50), (50, 110)]


tokens = st.text(min_size=1, max_size=5) | st.sampled_from([".", '"', "\n\n", "a://b", "x" * 101])


@given(st.lists(st.tuples(tokens, st.booleans())))
def test_each_token_is_a_word_or_has_a_reason(pairs):
    words, positions, left_out = select_words([t for t, _ in pairs], [s for _, s in pairs])
    assert sorted([*positions, *left_out]) == list(range(len(pairs)))
    assert [i for start, end in words.sentences() for i in range(start, end)] == list(
        range(len(positions))
    )
    assert all(form and form == form.strip() for form in words.forms)


def test_a_sentence_keeps_its_closing_quote_and_a_blank_line_ends_one():
    texts = ["“", "Go", ".", "”", "Title", "\n\n", "Text", "\n", "more"]
    words, _, _ = select_words(texts, [False, False, False, True] + [False] * 5)
    assert words.text(range(len(words))) == '"Go." Title Text more'
    assert words.sentence_ends == [4, 5, 7]


def test_an_address_that_the_tokenizer_split_is_left_out_whole():
    texts = ["see", "x://a", "-", "b", ",", "then"]
    words, _, left_out = select_words(texts, [True, False, False, False, True, False])
    assert words.forms == ["see", ",", "then"]
    assert set(left_out.values()) == {"URL"}


def test_recasing():
    for text, wanted in {
        "THE BANK SHUT .": "The bank shut .",
        "the bank shut . it rained .": "The bank shut . It rained .",
        "The US FBI shut it .": "The US FBI shut it .",
        "NASA": "NASA",
        "turkey recipes": "turkey recipes",
        "iPhones sell .": "iPhones sell .",
    }.items():
        assert " ".join(recased(words_of(text))) == wanted
