"""Errors that a user can act on. Each message is one line: the cause, the place, the remedy."""


class EwiserError(Exception):
    """Base of every error that this package raises on purpose."""


class SettingError(EwiserError, ValueError):
    """A setting or an argument has a value that cannot work."""


class ModelError(EwiserError):
    """A model is missing, damaged or from a newer release."""


class EncoderError(EwiserError):
    """The encoder cannot be found, or is not the one that the model was trained on."""


class CorpusError(EwiserError):
    """An input file cannot be read."""


class RunError(EwiserError):
    """A long run cannot start or go on."""


class WordNetError(EwiserError):
    """NLTK's WordNet data is missing, or is not Princeton WordNet 3.0."""


class AddedSenseError(EwiserError):
    """One of NLTK's methods was called on a sense that is not WordNet's."""


def first_line(error: BaseException) -> str:
    """A library's error, cut to fit inside one of ours."""
    return next(iter(str(error).strip().splitlines()), type(error).__name__)
