"""Score with no lexicon: every synset is a candidate for every content word."""

import numpy as np
import torch
from scipy.special import softmax
from torch import Tensor

from ..heads.heads import SENSES, Heads
from ..inventory import ids
from ..inventory.wordnet import WordNet
from ..util.errors import SettingError
from ..util.ragged import Ragged
from .batch import Batch
from .rows import context_vectors
from .scorer import Scorer, Scores
from .settings import Settings
from .tagging import Tags
from .thresholds import Thresholds
from .units import Span

_BLOCK = 64  # words; each has a logit for every synset
_SPARE = 16  # synsets beyond `top_k` whose rough logits are worked out exactly
_IMPOSSIBLE = -1e4  # as a logit


class Ranker(Scorer):
    """Its index has one nameless entry a part of speech, with all of that one's synsets."""

    def __init__(self, heads: Heads, thresholds: Thresholds, top_k: int) -> None:
        known = heads.senses.index
        lemmas = [("", synset_id) for synset_id in known.synset_ids]
        super().__init__(heads, WordNet(known, lemmas=lemmas), thresholds)
        index, head = self.index, self.heads.senses
        self.top_k = min(top_k, len(index))
        self._senses = np.argsort(index.sense_synsets)  # of each synset
        prior = head.prior(self._candidates(np.arange(len(index))[None])).detach()
        self._prior = thresholds.open_prior * prior / heads.temperatures[SENSES]
        pos = index.entry_pos[index.sense_entries[self._senses]]
        self._pos = torch.as_tensor(pos.astype(int), device=prior.device)
        self._parts = [(part, np.flatnonzero(pos == part)) for part in np.unique(pos).tolist()]

    def _candidates(self, synsets: np.ndarray) -> Ragged:
        senses = self._senses[synsets.ravel()]
        starts = np.arange(len(synsets) + 1) * synsets.shape[1]
        return Ragged(np.column_stack([senses, np.zeros_like(senses)]), starts)

    def _score(self, batch: Batch, tags: Tags, settings: Settings) -> Scores:
        heads, places = self.heads, np.flatnonzero(tags.wants_sense)
        spans: list[Span] = [(word,) for word in places.tolist()]
        contexts = context_vectors(batch.words, batch.vectors, spans, batch.starts)
        queries = heads.queries(batch.vectors[places], contexts) / heads.temperatures[SENSES]
        if any(batch.hints):
            raise SettingError("A context needs candidates. Leave it or `top_k` out.")
        shares = tags.chances[places, : len(ids.POS)]
        with np.errstate(divide="ignore"):
            by_pos = queries.new_tensor(np.log(shares).clip(min=_IMPOSSIBLE))
        synsets = np.zeros((len(places), self.top_k), dtype=int)
        chances = np.zeros(synsets.shape)
        for start in range(0, len(places), _BLOCK):
            block = slice(start, start + _BLOCK)
            synsets[block], chances[block] = self._best(queries[block], by_pos[block], settings)
        chances = (chances * shares.sum(1, keepdims=True)).clip(max=1).astype(np.float32).ravel()
        reasons = tags.reasons(batch, np.flatnonzero(~tags.wants_sense), may_be_unknown=False)
        return Scores(spans, self._candidates(synsets), chances, 0 * chances, reasons)

    def _best(
        self, queries: Tensor, by_pos: Tensor, settings: Settings
    ) -> tuple[np.ndarray, np.ndarray]:
        """Rough logits find the likely synsets, and stand for the others in the softmax."""
        head, prior = self.heads.senses, settings.prior * self._prior
        logits = head.rough_logits(queries).add_(prior)
        for pos, synsets in self._parts:  # the index keeps a part of speech together
            logits[:, synsets[0] : synsets[-1] + 1] += by_pos[:, pos, None]
        rough, likely = logits.topk(min(self.top_k + _SPARE, len(prior)))
        logits.scatter_(1, likely, -torch.inf).sub_(rough[:, :1]).clamp_(min=-80).exp_()
        rest = np.log(logits.cpu().numpy().sum(1, keepdims=True)) + rough[:, :1].cpu().numpy()
        synsets = likely.cpu().numpy()
        exact = head.logits(queries, self._candidates(synsets)).view_as(rough)
        whole = (exact + prior[likely] + by_pos.gather(1, self._pos[likely])).cpu().numpy()
        chances = softmax(np.column_stack([whole, rest]).astype(float), axis=1)[:, :-1]
        order = np.argsort(-chances, axis=1, kind="stable")[:, : self.top_k]
        return np.take_along_axis(synsets, order, 1), np.take_along_axis(chances, order, 1)
