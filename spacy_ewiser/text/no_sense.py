"""The reasons why a word has no sense."""

# Stored in docs and model files: these values must not change.
FUNCTION_WORD = "function word"
NAME = "name"
NOT_IN_WORDNET = "not in WordNet"
BELOW_THRESHOLD = "below threshold"
POS_EXCLUDED = "part of speech excluded"
NUMBER = "number"
PUNCTUATION = "punctuation"
ADDRESS = "URL"
SPACE = "space"
UNLABELLED = "unlabelled"
