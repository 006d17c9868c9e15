"""Disambiguate with no lexicon: every synset is a candidate for every content word."""

import numpy as np
import torch
from torch.nn.functional import pad

from ..heads.heads import Heads
from ..heads.transfer import for_language
from ..inventory import ids
from ..text.words import Words
from ..util.ragged import Ragged
from .disambiguator import Disambiguator, Scores
from .rows import context_vectors
from .settings import Settings

_BLOCK = 128  # words; each has a logit for every synset
# Among all synsets, frequency says more than among one word's. Chosen on SemEval-2015.
_PRIOR = 2
_IMPOSSIBLE = -1e4  # as a logit; minus infinity times zero is no number


class Ranker(Disambiguator):
    """Its index has one nameless entry a part of speech, with all of that one's synsets."""

    def __init__(self, heads: Heads, top_k: int) -> None:
        english = heads.senses.index
        index = english.with_lemmas([("", synset_id) for synset_id in english.synset_ids])
        super().__init__(for_language(heads, index))
        self.top_k = min(top_k, len(index))
        self._senses = np.argsort(index.sense_synsets)  # of each synset
        pos = index.entry_pos[index.sense_entries[self._senses]]
        everything = Ragged.of([np.column_stack([self._senses, np.zeros_like(self._senses)])], 2)
        prior = _PRIOR * self.heads.senses.prior(everything).detach() / heads.temperatures[0]
        # A row for each part of speech and one for the prior, so that one product adds them all.
        members = prior.new_tensor(np.arange(len(ids.POS))[:, None] == pos)
        self._biases = torch.cat([members, prior[None]])

    @torch.inference_mode()
    def score(self, words: Words, vectors: np.ndarray, settings: Settings) -> Scores:
        heads, given = self.heads, bool(settings.trust_tags)
        tags = self._tags(vectors, self._allowed(words), given)
        reasons = {}
        for word, chances in enumerate(tags.tolist()):
            if not self._wants_sense(words, word, chances, given):
                reasons[word] = self._reason(words, word, [0.0] * len(ids.POS) + chances[-2:])
        places = [word for word in range(len(words)) if word not in reasons]
        units: list[tuple[int, ...]] = [(word,) for word in places]
        queries = heads.queries(vectors[places], context_vectors(words, vectors, units))
        by_pos = queries.new_tensor(tags[places, : len(ids.POS)])
        found = []
        for block, shares in zip(queries.split(_BLOCK), by_pos.split(_BLOCK), strict=True):
            weights = pad(shares.log().clamp(min=_IMPOSSIBLE), (0, 1), value=settings.prior)
            logits = heads.senses.all_logits(block / heads.temperatures[0])
            logits.addmm_(weights, self._biases)
            best, synsets = logits.softmax(1).topk(self.top_k)
            found.append((best * shares.sum(1, keepdim=True), synsets))
        probabilities, rows = (
            torch.cat(part).cpu().numpy().ravel() for part in zip(*found, strict=True)
        )
        senses, starts = self._senses[rows], np.arange(len(units) + 1) * self.top_k
        candidates = Ragged(np.column_stack([senses, np.zeros_like(senses)]), starts)
        return Scores(
            units, queries, candidates, probabilities.clip(max=1), 0 * probabilities, reasons
        )
