"""Language codes: spaCy's have two letters, and the Open Multilingual Wordnet's have three."""

from functools import cache

from langcodes import Language

ENGLISH = "en"
ANY_LANGUAGE = "xx"  # as in spacy.blank("xx")
# The Open Multilingual Wordnet names the main member of these macrolanguages.
_OMW_CODES = {"ar": "arb", "zh": "cmn", "ms": "zsm", "sq": "als", "sr": "hbs", "tl": "tgl"}


@cache
def long_code(language: str) -> str:
    """ "spa" for "es", "es-MX" or "spa". What is no known code stays as it is."""
    language = language.lower().replace("_", "-").partition("-")[0]
    try:
        return _OMW_CODES.get(language) or Language.get(language, normalize=False).to_alpha3()
    except LookupError, ValueError:
        return language


def differ(language: str, other: str) -> bool:
    """Whether both name a language, and not the same one."""
    codes = {long_code(language), long_code(other)}
    return len(codes) == 2 and codes.isdisjoint(("", ANY_LANGUAGE, "mul", "und"))
