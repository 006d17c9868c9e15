"""Arabic and Hebrew lexicons mark vowels, and ordinary text does not."""

import re
import unicodedata

_ARABIC = "\u0610-\u061a\u0640\u064b-\u0653\u0656-\u065f\u0670\u06d6-\u06ed"  # with the tatweel
_HEBREW = "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7"
_MARKS = re.compile(f"[{_ARABIC}{_HEBREW}]")
# The wasla's alef, and Hebrew's own hyphen and apostrophes.
_AS_TYPED = str.maketrans("\u0671\u05be\u05f3\u05f4", "\u0627-'\"")
_POINTED_WORD = re.compile(f"[א-ת{_HEBREW}]+")
_POINTED_LETTER = re.compile(f"([א-ת])([{_HEBREW}]*)")
_HIRIQ, _HOLAM, _QUBUTS, _DAGESH = "\u05b4\u05b9\u05bb\u05bc"
_VOWEL = re.compile("[\u05b0-\u05bb]")


def without_vowel_marks(word: str) -> str:
    return _MARKS.sub("", word).translate(_AS_TYPED)


def full_spelling(text: str) -> str:
    """Hebrew as it is written without points, where letters stand for some of the vowels."""
    return _POINTED_WORD.sub(lambda word: _in_full(word[0]), unicodedata.normalize("NFC", text))


def _in_full(word: str) -> str:
    letters, parts = _POINTED_LETTER.findall(word), []
    for place, (letter, points) in enumerate(letters):
        following, its_points = letters[place + 1] if place + 1 < len(letters) else ("", "")
        is_vowel = letter == "ו" and _HOLAM in points
        is_inner_consonant = place and following and _VOWEL.search(points) and not is_vowel
        parts.append(letter)
        if letter in "וי" and is_inner_consonant and following not in "ויה":
            parts.append(letter)
        if _QUBUTS in points or (_HOLAM in points and not is_vowel and following not in "אה"):
            parts.append("ו")
        elif _HIRIQ in points and _DAGESH in its_points and following != "י":
            parts.append("י")  # the syllable is closed only by a doubled letter
    return "".join(parts)
