"""Everything that is learned: the sense head, the tagger and the multiword judge.

Dropout is an argument, not a mode, so that training in one thread cannot disturb another.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..inventory.index import Index
from ..ragged import Ragged
from .rows import MATCH_FACTS, TAG_COUNT, MatchRows, Rows, SenseRows, TagRows
from .senses import SenseHead, padded
from .structured import StructuredOutput

_LOGIT_FEATURES = 4


@dataclass(frozen=True)
class HeadSpec:
    width: int  # of the encoder
    relations: tuple[str, ...]  # the edges of `A`
    sense_hidden: int
    tagger_hidden: int
    judge_hidden: int
    negatives: int  # random synsets in the sampled softmax
    sampled_weight: float
    topic_weight: float  # of the second pass; 0 for none
    topic_reach: int  # words on each side


class Heads(nn.Module):
    mean: Tensor
    deviation: Tensor
    temperatures: Tensor  # of the sense head, the tagger and the judge

    def __init__(self, spec: HeadSpec, index: Index, vectors: Tensor, scales: Tensor) -> None:
        super().__init__()
        self.spec = spec
        self.register_buffer("mean", torch.zeros(spec.width))
        self.register_buffer("deviation", torch.ones(spec.width))
        self.register_buffer("temperatures", torch.ones(3))
        output = StructuredOutput(vectors, scales, index.adjacency(spec.relations))
        self.senses = SenseHead(index, output, spec.width, spec.sense_hidden)
        self.tagger = _Feedforward(spec.width, spec.tagger_hidden, TAG_COUNT)
        self.judge = _Judge(spec, len(index.entry_pos))

    def inputs(self, vectors: np.ndarray) -> Tensor:
        """The encoder's vectors, standardised."""
        return (torch.tensor(vectors, device=self.mean.device) - self.mean) / self.deviation

    def queries(self, vectors: np.ndarray, contexts: np.ndarray, drop: float = 0.0) -> Tensor:
        # A mean varies less than a word does; one of few words is drawn towards zero.
        support = torch.tensor(contexts[:, -1:], device=self.mean.device).float()
        shrunk = self.inputs(contexts[:, :-1]) * (2 * support / (support + 1))
        return self.senses.queries(self.inputs(vectors), shrunk, drop)

    def match_logits(self, rows: MatchRows, drop: float = 0.0) -> Tensor:
        """The log odds that each match is a multiword here, and not just its words."""
        inputs = self.inputs(rows.vectors)
        with torch.no_grad():
            tags = self.tagger(inputs[:, :2]).softmax(-1).flatten(1)
            best = self._best_logits(self.senses.queries(inputs[:, 2:]), rows)
        facts = torch.as_tensor(rows.facts, device=inputs.device)
        evidence = torch.cat([facts, tags, best], dim=1)
        return self.judge(inputs[:, :2].flatten(1), evidence, rows.entries, drop)

    def _best_logits(self, queries: Tensor, rows: MatchRows) -> Tensor:
        """How well the multiword's senses fit, and by how much they beat the literal ones."""
        both = Ragged.concatenate([rows.candidates, rows.literal] * 2)
        stacked = torch.cat([queries[:, 0], queries[:, 0], queries[:, 1], queries[:, 1]])
        best = padded(self.senses.logits(stacked, both), both).amax(1).view(2, 2, -1)
        margin = (best[:, 0] - best[:, 1]).nan_to_num(posinf=0.0)
        return torch.cat([best[:, 0] / 10, margin / 4]).T

    def loss(self, rows: Rows, drop: float = 0.0) -> Tensor:
        """The mean loss of the head that `rows` are for."""
        device = self.mean.device
        if isinstance(rows, SenseRows):
            queries = self.queries(rows.vectors, rows.contexts, drop)
            sampling = self.spec.negatives, self.spec.sampled_weight
            return self.senses.loss(queries, rows.candidates, rows.prior, *sampling)
        if isinstance(rows, TagRows):
            logits = self.tagger(self.inputs(rows.vectors), drop)
            return functional.cross_entropy(logits, torch.as_tensor(rows.tags, device=device))
        assert isinstance(rows, MatchRows)
        truth = torch.as_tensor(rows.truth, device=device)
        return functional.binary_cross_entropy_with_logits(self.match_logits(rows, drop), truth)


class _Feedforward(nn.Module):
    def __init__(self, width: int, hidden: int, outputs: int) -> None:
        super().__init__()
        self.hidden, self.output = nn.Linear(width, hidden), nn.Linear(hidden, outputs)

    def forward(self, inputs: Tensor, drop: float = 0.0) -> Tensor:
        hidden = functional.silu(self.hidden(functional.dropout(inputs, drop)))
        return self.output(functional.dropout(hidden, drop)).float()


class _Judge(nn.Module):
    def __init__(self, spec: HeadSpec, entries: int) -> None:
        super().__init__()
        self.context = nn.Linear(2 * spec.width, spec.judge_hidden)
        self.evidence = nn.Linear(MATCH_FACTS + 2 * TAG_COUNT + _LOGIT_FEATURES, spec.judge_hidden)
        self.output = nn.Linear(spec.judge_hidden, 1)
        self.entry_prior = nn.Parameter(torch.zeros(entries))

    def forward(self, ends: Tensor, evidence: Tensor, entries: np.ndarray, drop: float) -> Tensor:
        # Scaled, so that 1,536 inputs do not drown the few pieces of evidence.
        context = self.context(functional.dropout(ends, drop)) / 4
        hidden = functional.dropout(functional.silu(context + 4 * self.evidence(evidence)), drop)
        return self.output(hidden)[:, 0].float() + self.entry_prior[entries]
