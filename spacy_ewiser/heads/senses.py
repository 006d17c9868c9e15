"""Score a word's candidate senses: a feedforward network, structured logits, and a prior."""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from ..inventory.ids import POS
from ..inventory.index import Index
from ..inventory.protocol import LEMMA_KIND, LEMMA_KINDS, SENSE
from ..util.ragged import Ragged
from .linear import Linear, RoughProduct
from .rows import OWN_COUNT, RIGHT
from .structured import StructuredOutput

_BLOCK = 1024  # rows of `O` to hold as floats
_SYNSETS_AT_A_TIME = 256
_ROUGH_BLOCK = 8192
_BY_COUNT, _IF_COUNTED = range(2)  # the columns of `count_prior`


def padded(values: Tensor, rows: Ragged, fill: float = -torch.inf) -> Tensor:
    """One value for each item of `rows`, laid out as a matrix."""
    lengths = torch.as_tensor(rows.lengths, device=values.device)
    inside = torch.arange(int(rows.lengths.max(initial=1)), device=values.device) < lengths[:, None]
    return values.new_full(inside.shape, fill).masked_scatter(inside, values)


class SenseHead(nn.Module):
    counts: Tensor
    order_weight: Tensor

    def __init__(self, index: Index, output: StructuredOutput) -> None:
        super().__init__()
        self.index, self.output = index, output
        self.register_buffer("counts", torch.zeros(len(index.sense_synsets)))
        self.register_buffer("order_weight", torch.zeros(()))
        self.count_prior = nn.Parameter(torch.zeros(len(POS), 2))
        self.kind_prior = nn.Parameter(torch.zeros(len(POS), len(LEMMA_KINDS)))
        # Learned only where lemmas compete, as "glasses" does with "glass".
        self.lemma_prior = nn.Parameter(torch.zeros(len(index.entry_pos)))
        # Learned only in fine-tuning: on SemCor it would shut rare senses out.
        self.sense_bias = nn.Parameter(torch.zeros(len(index.sense_synsets)), requires_grad=False)

    def randomise(self) -> None:
        """Give the network the weights that training starts from."""
        for layer in self.modules():
            if isinstance(layer, Linear):
                layer.randomise()

    def queries(self, inputs: Tensor, contexts: Tensor | None = None, drop: float = 0.0) -> Tensor:
        """All that a new head has to supply: see `Head`."""
        raise NotImplementedError

    def synsets(self, candidates: Ragged) -> np.ndarray:
        return self.index.sense_synsets[candidates.data[:, SENSE]]

    def outputs(self, candidates: Ragged) -> Tensor:
        synsets, places = np.unique(self.synsets(candidates), return_inverse=True)
        # A synset has several neighbours, so all at once would take many times the memory.
        blocks = np.array_split(synsets, len(synsets) // _SYNSETS_AT_A_TIME + 1)
        return _take(torch.cat(list(map(self.output, blocks))), places)

    def logits(self, queries: Tensor, candidates: Ragged, outputs: Tensor | None = None) -> Tensor:
        outputs = self.outputs(candidates) if outputs is None else outputs
        return (_take(queries, candidates.owners) * outputs).sum(1)

    def hidden_logits(self, queries: Tensor) -> Tensor:
        """`Z` for all synsets, a row a synset."""
        output = self.output
        scaled = queries * output.column_scales
        blocks = (block.float() @ scaled.T for block in output.vectors.split(_BLOCK))
        return torch.cat(list(blocks)).mul_(output.scales[:, None])

    def all_logits(self, queries: Tensor) -> Tensor:
        """`Q` for all synsets, a row a query."""
        return self.output.structured(self.hidden_logits(queries)).T.contiguous()

    def rough_logits(self, queries: Tensor) -> Tensor:
        """As `all_logits`, but in 8 bits on a CPU. `O` and `A` must not change afterwards."""
        if not queries.is_cpu:
            return self.all_logits(queries)
        scaled = queries * self.output.column_scales
        return torch.cat([product(scaled) for product in self._rough_products], dim=1)

    @cached_property
    def _rough_products(self) -> list[RoughProduct]:
        size, output = len(self.index), self.output
        blocks = np.array_split(np.arange(size), size // _ROUGH_BLOCK + 1)
        return [RoughProduct(output(synsets) / output.column_scales) for synsets in blocks]

    def prior(self, candidates: Ragged) -> Tensor:
        """A bias from how often each sense was labelled in other texts, and from its lemma.

        WordNet's sense order is not learned from: it comes from SemCor's own labels, so in
        training it gives the answer away, and the network would learn to lean on it. The order only
        stands in for the counts of a word that has none.
        """
        senses, kinds = candidates.data[:, SENSE], candidates.data[:, LEMMA_KIND]
        entries = self.index.sense_entries[senses]
        pos = self.index.entry_pos[entries].astype(np.int64)
        counts = self.counts[senses]
        if candidates.data.shape[1] > OWN_COUNT:
            counts = counts - counts.new_tensor(candidates.data[:, OWN_COUNT])
        # numpy's logarithm of a value is the same wherever in an array it stands, and torch's not.
        logs = counts.new_tensor(np.log1p(values := counts.cpu().numpy()))
        weights = self.count_prior[pos]
        frequency = weights[:, _BY_COUNT] * logs + weights[:, _IF_COUNTED] * (counts > 0)
        rivals = candidates.owners * len(POS) + pos
        uncounted = np.bincount(rivals, values > 0)[rivals] == 0
        order = counts.new_tensor(uncounted * np.log1p(senses - self.index.entry_starts[entries]))
        lemma = self.kind_prior[pos, kinds] + self.lemma_prior[entries]
        return frequency + lemma + self.sense_bias[senses] - self.order_weight * order

    def loss(
        self,
        queries: Tensor,
        candidates: Ragged,
        prior: np.ndarray,
        negatives: int | None,
        weights: tuple[float, float],
    ) -> Tensor:
        """The weighted sum of the cross-entropy over each word's candidates, and over all synsets.

        For the second, the batch's candidates and so many random synsets stand in for all of them.
        """
        own, size = self.synsets(candidates), len(self.index)
        others = np.arange(size) if negatives is None else torch.randint(size, (negatives,)).numpy()
        synsets, places = np.unique(np.concatenate([own, others]), return_inverse=True)
        outputs, places = self.output(synsets), places[: len(own)]
        overall = (queries @ outputs.T).log_softmax(1)[candidates.owners, places].float()
        loss = -weights[1] * _right(overall, candidates).mean()
        if weights[0]:
            logits = self.logits(queries, candidates, _take(outputs, places))
            strength = torch.as_tensor(prior[candidates.owners], device=logits.device)
            loss += weights[0] * candidate_loss(
                logits + strength * self.prior(candidates), candidates
            )
        return loss


def _take(table: Tensor, rows: np.ndarray) -> Tensor:
    return table.index_select(0, torch.as_tensor(rows, device=table.device))


def candidate_loss(logits: Tensor, candidates: Ragged) -> Tensor:
    """The negative log of the probability that goes to the right candidates."""
    return (padded(logits, candidates).logsumexp(1) - _right(logits, candidates)).mean()


def _right(logits: Tensor, candidates: Ragged) -> Tensor:
    wrong = torch.as_tensor(candidates.data[:, RIGHT] == 0, device=logits.device)
    return padded(logits.masked_fill(wrong, -torch.inf), candidates).logsumexp(1)
