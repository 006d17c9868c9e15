"""Everything that is learned: the sense head, the tagger and the multiword judge.

Dropout is an argument, not a mode, so that training in one thread cannot disturb another.
"""

from dataclasses import dataclass
from typing import Self, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..inventory.index import Index
from ..util.ragged import Ragged
from .linear import Linear
from .protocol import HEADS, Head
from .rows import HEAD_WORD, MATCH_FACTS, TAG_COUNT, MatchRows, Rows, SenseRows, TagRows
from .senses import padded
from .structured import StructuredOutput

_LOGIT_FEATURES = 4
SENSES, TAGGER, JUDGE = range(3)  # the places of their temperatures
# What the second pass weighs: the first pass's logit, and three kinds of evidence.
FIRST_LOGIT, MEAN, KIN, REPEATS = range(SECOND_PASS_COLUMNS := 4)
HEAD_OF = {SenseRows: SENSES, TagRows: TAGGER, MatchRows: JUDGE}
_BIASES, _EDGES = "senses.sense_bias", "senses.output.edge_weights"
Table = np.ndarray | Tensor  # a tensor where gradients go on to the encoder


@dataclass(frozen=True)
class HeadSpec:
    width: int  # of the encoder
    relations: tuple[str, ...]  # the edges of `A`
    sense_hidden: int
    tagger_hidden: int
    judge_hidden: int
    negatives: int | None  # random synsets in the sampled softmax; None for the full one
    sampled_weight: float  # of that loss
    second_pass: bool
    network: str = "residual"  # its name in `HEADS`
    candidate_weight: float = 1.0  # of the loss over a word's own candidates
    mean_reach: int = 0  # in words, for a stored model whose second pass weighs `MEAN`


class Heads(nn.Module):
    mean: Tensor
    deviation: Tensor
    temperatures: Tensor
    topic_weights: Tensor  # of the second pass's columns

    def __init__(self, spec: HeadSpec, index: Index, vectors: Tensor, scales: Tensor) -> None:
        super().__init__()
        self.spec = spec
        self.register_buffer("mean", torch.zeros(spec.width))
        self.register_buffer("deviation", torch.ones(spec.width))
        self.register_buffer("temperatures", torch.ones(3))
        self.register_buffer("topic_weights", torch.eye(SECOND_PASS_COLUMNS)[FIRST_LOGIT].clone())
        output = StructuredOutput(vectors, scales, index.adjacency(spec.relations))
        self.senses = HEADS[spec.network](index, output, spec.width, spec.sense_hidden)
        self.tagger = _Feedforward(spec.width, spec.tagger_hidden, TAG_COUNT)
        self.judge = _Judge(spec, len(index.entry_pos))
        self.float()  # whatever the host's default is

    def randomised(self) -> Self:
        """With the weights that training starts from."""
        self.senses.randomise()
        for layer in (*self.tagger.children(), *self.judge.children()):
            cast(Linear, layer).randomise()
        return self

    def stored_state(self) -> dict[str, Tensor]:
        """Without what a new model has anyway: no sense biases, and untrained edges."""
        state, senses = self.state_dict(), self.senses
        if not senses.sense_bias.any():
            del state[_BIASES]
        if np.array_equal(state[_EDGES].cpu(), senses.index.adjacency(self.spec.relations).data):
            del state[_EDGES]
        return state

    def load_stored_state(self, state: dict[str, Tensor]) -> None:
        self.load_state_dict({name: self.get_parameter(name) for name in (_BIASES, _EDGES)} | state)

    def logits(self, rows: Rows, outputs: Tensor | None = None) -> Tensor:
        """From the head that `rows` are for. `outputs` spares the sense head its own look-up."""
        if isinstance(rows, SenseRows):
            return self._sense_logits(self.senses, rows, outputs)
        if isinstance(rows, MatchRows):
            return self.match_logits(rows)
        return self.tagger(self.inputs(rows.vectors))

    def calibrated_logits(self, rows: Rows, outputs: Tensor | None = None) -> Tensor:
        return self.logits(rows, outputs) / self.temperatures[HEAD_OF[type(rows)]]

    def _sense_logits(self, head: Head, rows: SenseRows, outputs: Tensor | None) -> Tensor:
        candidates = rows.candidates
        contested = np.flatnonzero(candidates.lengths > 1)  # a lone candidate needs no query
        queries = self.mean.new_zeros(len(rows), head.output.width)
        queries[torch.from_numpy(contested)] = self.queries(
            rows.vectors[contested], rows.contexts[contested]
        )
        strength = queries.new_tensor(rows.prior[candidates.owners])
        return head.logits(queries, candidates, outputs) + strength * head.prior(candidates)

    def inputs(self, vectors: Table) -> Tensor:
        """The encoder's vectors, standardised."""
        return (self._tensor(vectors) - self.mean) / self.deviation

    def _tensor(self, table: Table) -> Tensor:
        if isinstance(table, Tensor):
            return table
        return torch.as_tensor(np.require(table, requirements="W"), device=self.mean.device)

    def queries(self, vectors: Table, contexts: Table, drop: float = 0.0) -> Tensor:
        # A mean varies less than a word does; one of few words is drawn towards zero.
        support = self._tensor(contexts[:, -1:]).float()
        shrunk = self.inputs(contexts[:, :-1]) * (2 * support / (support + 1))
        return self.senses.queries(self.inputs(vectors), shrunk, drop)

    def match_logits(self, rows: MatchRows, drop: float = 0.0) -> Tensor:
        """The log odds that each match is a multiword here, and not just its words."""
        inputs = self.inputs(rows.vectors)
        with torch.no_grad():
            tags = self.tagger(inputs[:, :HEAD_WORD]).softmax(-1).flatten(1)
            best = self._best_logits(self.senses.queries(inputs[:, HEAD_WORD:]), rows)
        facts = torch.as_tensor(rows.facts, device=inputs.device)
        evidence = torch.cat([facts, tags, best], dim=1)
        return self.judge(inputs[:, :HEAD_WORD].flatten(1), evidence, rows.entries, drop)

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
            negatives, weights = (
                self.spec.negatives,
                (self.spec.candidate_weight, self.spec.sampled_weight),
            )
            return self.senses.loss(queries, rows.candidates, rows.prior, negatives, weights)
        if isinstance(rows, TagRows):
            logits = self.tagger(self.inputs(rows.vectors), drop)
            return functional.cross_entropy(logits, torch.as_tensor(rows.tags, device=device))
        assert isinstance(rows, MatchRows)
        truth = torch.as_tensor(rows.truth, device=device)
        return functional.binary_cross_entropy_with_logits(self.match_logits(rows, drop), truth)


class _Feedforward(nn.Module):
    def __init__(self, width: int, hidden: int, outputs: int) -> None:
        super().__init__()
        self.hidden, self.output = Linear(width, hidden), Linear(hidden, outputs)

    def forward(self, inputs: Tensor, drop: float = 0.0) -> Tensor:
        hidden = functional.silu(self.hidden(functional.dropout(inputs, drop)))
        return self.output(functional.dropout(hidden, drop)).float()


class _Judge(nn.Module):
    def __init__(self, spec: HeadSpec, entries: int) -> None:
        super().__init__()
        self.context = Linear(2 * spec.width, spec.judge_hidden)
        self.evidence = Linear(MATCH_FACTS + 2 * TAG_COUNT + _LOGIT_FEATURES, spec.judge_hidden)
        self.output = Linear(spec.judge_hidden, 1)
        self.entry_prior = nn.Parameter(torch.zeros(entries))

    def forward(self, ends: Tensor, evidence: Tensor, entries: np.ndarray, drop: float) -> Tensor:
        # Scaled, so that 1,536 inputs do not drown the few pieces of evidence.
        context = self.context(functional.dropout(ends, drop)) / 4
        hidden = functional.dropout(functional.silu(context + 4 * self.evidence(evidence)), drop)
        return self.output(hidden)[:, 0].float() + self.entry_prior[entries]
