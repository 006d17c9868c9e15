"""The numbers that turn the heads' probabilities into decisions. A model's manifest holds them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Thresholds:
    """The defaults were chosen on held-out SemCor and SemEval-2015."""

    plausible: float = 0.01  # a part of speech or a match with less brings no candidates
    content: float = 0.2  # a doubtful word gets a sense, with a low probability
    name: float = 0.5  # but one that is likelier a name, as a firm called "Shell" is, gets none
    multiword: float = 0.55
    sense_evidence: float = 0.3  # how far the fit of its senses speaks for a part of speech
    tag_hint: float = 1.0  # added to the logits of the classes that another tagger's tag allows
    open_prior: float = 2.0  # with no lexicon, where frequency says more than among a word's senses
