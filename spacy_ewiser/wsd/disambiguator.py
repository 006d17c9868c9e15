"""From words and their vectors to readings: the one path for use, evaluation and explanation.

A unit is a word or a multiword that has a sense. The probability of one of its candidates is
P(the unit, in that part of speech) × P(the sense | that part of speech).
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ..heads.heads import Heads
from ..heads.rows import FUNCTION_TAG, NAME_TAG, TAG_COUNT
from ..heads.senses import padded
from ..heads.topic import topic_features
from ..inventory import ids
from ..inventory.lexicon import Lexicon
from ..inventory.multiwords import Match, MultiwordFinder
from ..inventory.written import WrittenLemmas
from ..text import no_sense
from ..text.words import Words
from ..util.ragged import Ragged, starts_of
from .reading import Reading
from .rows import context_vectors, match_rows, unit_vectors
from .settings import Settings

_PLAUSIBLE = 0.01  # a part of speech with less of the probability brings no candidates
# Chosen on held-out SemCor and SemEval-2015. A doubtful word gets a sense with a low probability.
_CONTENT = 0.2
_NAME = 0.5  # but one that is likelier a name, as a firm called "Shell" is, gets none
_MULTIWORD = 0.55
_SENSE_EVIDENCE = 0.3
_HINT = 1.0  # added to the logits of the classes that another tagger's tag allows
_REASONS = (no_sense.NOT_IN_WORDNET, no_sense.FUNCTION_WORD, no_sense.NAME)


def _allowing(*classes: int) -> list[bool]:
    return [tag in classes for tag in range(TAG_COUNT)]


_ALLOWED = {tag: _allowing(pos) for pos, tag in enumerate(ids.UNIVERSAL_POS)} | {
    "PROPN": _allowing(ids.NOUN, NAME_TAG),
    "AUX": _allowing(ids.VERB, FUNCTION_TAG),
    "NUM": _allowing(ids.NOUN, ids.ADJ, FUNCTION_TAG),
    "": _allowing(*range(TAG_COUNT)),
}
_ALLOWED_OTHERWISE = _allowing(FUNCTION_TAG)

# A unit's words, and for each of its parts of speech the probability and the candidates.
Unit = tuple[tuple[int, ...], list[tuple[float, np.ndarray]]]


@dataclass(frozen=True)
class Scores:
    units: list[tuple[int, ...]]
    queries: Tensor  # a row a unit
    candidates: Ragged  # (sense, lemma kind), a row a unit, best first
    probabilities: np.ndarray  # of each candidate
    topic: np.ndarray  # what the senses nearby added to each candidate's logit
    reasons: dict[int, str]  # of each word that is in no unit


class Disambiguator:
    def __init__(self, heads: Heads, lexicon: Lexicon | None = None) -> None:
        self.heads, self.index = heads, heads.senses.index
        self.lexicon = lexicon or Lexicon(self.index)
        self.finder = MultiwordFinder(self.lexicon)
        self.written = WrittenLemmas(self.index)

    def read(self, words: Words, vectors: np.ndarray, settings: Settings) -> list[Reading]:
        return self.readings(self.score(words, vectors, settings), settings)

    def readings(self, scores: Scores, settings: Settings) -> list[Reading]:
        index, senses = self.index, scores.candidates.data[:, 0]
        synset_ids = tuple(map(index.synset_ids.__getitem__, index.sense_synsets[senses].tolist()))
        probabilities = tuple(scores.probabilities.tolist())
        starts = scores.candidates.starts.tolist()
        wanted = {ids.POS[ids.UNIVERSAL_POS.index(tag)] for tag in settings.pos}
        readings = [Reading((word,), reason=reason) for word, reason in scores.reasons.items()]
        bests = senses[starts[:-1]].tolist()
        for unit, best, start, end in zip(scores.units, bests, starts, starts[1:], strict=False):
            if synset_ids[start][-1] not in wanted:
                readings.append(Reading(unit, reason=no_sense.POS_EXCLUDED))
                continue
            reason = no_sense.BELOW_THRESHOLD if probabilities[start] < settings.threshold else None
            ranked = synset_ids[start:end], probabilities[start:end]
            readings.append(Reading(unit, *ranked, index.sense_keys[best] or None, reason))
        return readings

    @torch.inference_mode()
    def score(self, words: Words, vectors: np.ndarray, settings: Settings) -> Scores:
        given, allowed = bool(settings.trust_tags), self._allowed(words)
        units = []
        if settings.multiwords:
            units = self._multiwords(words, vectors, allowed | (not given))
        taken = {word for unit, _ in units for word in unit}
        tags = self._tags(vectors, allowed, given)
        single, reasons = self._single_words(words, tags, taken, given)
        units = self._with_added(words, units + single, reasons, settings.multiwords)
        return self._rank(words, vectors, units, reasons, settings.prior)

    def _with_added(
        self, words: Words, units: list[Unit], reasons: dict[int, str], multiwords: bool
    ) -> list[Unit]:
        """In order, and with the added lemmas that the heads have passed over."""
        by_word = {word: unit for unit in units for word in unit[0]}
        for span, rows in self.written.find(words):
            rivals = [by_word[word] for word in span if word in by_word]
            offered = {sense for _, options in rivals for _, r in options for sense in r[:, 0]}
            is_inside = all(set(span).issuperset(unit[0]) for unit in rivals)
            is_passed_over = not rivals if len(span) == 1 else offered.isdisjoint(rows[:, 0])
            is_allowed = multiwords or " " not in words.text(span)
            if is_inside and is_passed_over and is_allowed:
                by_word |= dict.fromkeys(span, (span, [(1.0, rows)]))
                for word in span:
                    reasons.pop(word, None)
        return [unit for word, unit in sorted(by_word.items()) if word == unit[0][0]]

    def _rank(
        self,
        words: Words,
        vectors: np.ndarray,
        units: list[Unit],
        reasons: dict[int, str],
        prior: float,
    ) -> Scores:
        heads, spans = self.heads, [unit for unit, _ in units]
        groups = Ragged.of([rows for _, options in units for _, rows in options], 2)
        group_units = np.repeat(np.arange(len(units)), [len(options) for _, options in units])
        in_group = groups.owners
        in_unit = group_units[in_group]
        weights = np.array([weight for _, options in units for weight, _ in options])
        own_vectors = unit_vectors(vectors, spans)
        queries = heads.queries(own_vectors, context_vectors(words, vectors, spans))
        outputs = heads.senses.outputs(groups)
        logits = heads.senses.logits(queries[group_units], groups, outputs)
        logits = (logits + prior * heads.senses.prior(groups)) / heads.temperatures[0]
        # How well its senses fit is evidence for a part of speech, too.
        fits = padded(logits, groups).logsumexp(1).cpu().numpy()
        best_fits = np.full(len(units), -np.inf)
        np.maximum.at(best_fits, group_units, fits)
        leaning = weights * np.exp((_SENSE_EVIDENCE * (fits - best_fits[group_units])).clip(-50))
        leaning = (
            leaning
            * (np.bincount(group_units, weights) / np.bincount(group_units, leaning))[group_units]
        )
        shares = logits.new_tensor(np.log(leaning))

        def chances(logits: Tensor) -> Tensor:
            return (logits - (padded(logits, groups).logsumexp(1) - shares)[in_group]).exp()

        by_unit = Ragged(groups.data, starts_of(np.bincount(in_unit, minlength=len(units))))
        places, inputs = np.array([span[0] for span in spans], dtype=int), heads.inputs(own_vectors)
        first_pass = by_unit, outputs, chances(logits), inputs, places
        features = topic_features(self.index, *first_pass, heads.spec.topic_reach)
        scale, topic = heads.topic_weights[0], features @ heads.topic_weights[1:]
        probabilities = chances(scale * logits + topic).clamp(max=1).cpu().numpy()
        order = np.lexsort((-probabilities, in_unit))
        ranked = Ragged(groups.data[order], by_unit.starts)
        on_logit_scale = (topic * heads.temperatures[0] / scale).cpu().numpy()
        return Scores(spans, queries, ranked, probabilities[order], on_logit_scale[order], reasons)

    @staticmethod
    def _allowed(words: Words) -> np.ndarray:
        """For each word, which of the tagger's classes its own tag allows."""
        tags = words.tags or [""] * len(words)
        return np.array([_ALLOWED.get(tag, _ALLOWED_OTHERWISE) for tag in tags])

    @staticmethod
    def _wants_sense(words: Words, word: int, chances: list[float], given: bool) -> bool:
        if given and words.tags and words.tags[word] in ids.UNIVERSAL_POS:
            return True
        return (
            _content(chances) >= _CONTENT and chances[NAME_TAG] < _NAME and not words.reasons[word]
        )

    @staticmethod
    def _reason(words: Words, word: int, chances: list[float]) -> str:
        """Why a word that has no candidates, or wants none, has no sense."""
        shares = sum(chances[:FUNCTION_TAG]), *chances[FUNCTION_TAG:]
        return words.reasons[word] or max(zip(shares, _REASONS, strict=True))[1]

    def _tags(self, vectors: np.ndarray, allowed: np.ndarray, given: bool) -> np.ndarray:
        logits = self.heads.tagger(self.heads.inputs(vectors)) / self.heads.temperatures[1]
        bias = torch.from_numpy(np.where(allowed, 0.0, -np.inf if given else -_HINT))
        return (logits.cpu() + bias).softmax(1).numpy()

    def _single_words(
        self, words: Words, tags: np.ndarray, taken: set[int], given: bool
    ) -> tuple[list[Unit], dict[int, str]]:
        units: list[Unit] = []
        reasons = {}
        for word, chances in enumerate(tags.tolist()):
            if word in taken:
                continue
            options = []
            if self._wants_sense(words, word, chances, given):
                lemma = words.lemmas[word] if words.lemmas else ""
                by_pos = self.lexicon.choices(words.forms[word], lemma, given)
                pairs = zip(chances, by_pos, strict=False)
                options = [(p, rows) for p, rows in pairs if p > _PLAUSIBLE and len(rows)]
            if options:
                # A part of speech that WordNet lacks for the word passes its share to the others.
                share = sum(chance for chance, _ in options)
                scale = _content(chances) / share if self.lexicon.is_complete else 1
                units.append(((word,), [(chance * scale, rows) for chance, rows in options]))
            else:
                reasons[word] = self._reason(words, word, chances)
        return units, reasons

    def _multiwords(self, words: Words, vectors: np.ndarray, allowed: np.ndarray) -> list[Unit]:
        matches = [match for match in self.finder.find(words) if _fits_tags(match, allowed)]
        if not matches:
            return []
        rows = match_rows(self.lexicon, words, vectors, matches)
        chances = (self.heads.match_logits(rows) / self.heads.temperatures[2]).sigmoid().tolist()
        spans: dict[tuple[int, ...], list[tuple[float, np.ndarray]]] = {}
        for match, chance in zip(matches, chances, strict=True):
            if chance > _PLAUSIBLE:
                candidates = self.lexicon.candidates(list(match.entries))
                spans.setdefault(match.words, []).append((chance, candidates))
        totals = {span: sum(chance for chance, _ in options) for span, options in spans.items()}
        units: list[Unit] = []
        taken: set[int] = set()
        for span in sorted(spans, key=lambda span: -totals[span]):
            if totals[span] >= _MULTIWORD and taken.isdisjoint(span):
                taken.update(span)
                total = max(1.0, totals[span])
                units.append((span, [(chance / total, rows) for chance, rows in spans[span]]))
        return units


def _content(chances: list[float]) -> float:
    return 1 - chances[FUNCTION_TAG] - chances[NAME_TAG]


def _fits_tags(match: Match, allowed: np.ndarray) -> bool:
    """A compound noun needs a noun, and a phrasal verb a verb. "in fact" has no adverb."""
    return match.pos not in (ids.NOUN, ids.VERB) or any(allowed[w, match.pos] for w in match.words)
