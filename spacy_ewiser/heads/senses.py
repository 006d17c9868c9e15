"""Score a word's candidate senses: a feedforward network, structured logits, and a prior."""

import numpy as np
import torch
from torch import Tensor, nn

from ..inventory.ids import POS
from ..inventory.index import Index
from ..inventory.lexicon import LEMMA_KINDS
from ..util.ragged import Ragged
from .linear import Linear, quick_linear
from .rows import OWN_COUNT, RIGHT
from .structured import StructuredOutput

_BLOCK = 1024  # rows of `O` to hold as floats
_SYNSETS_AT_A_TIME = 256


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
        """The paper's `H`, from a network of networks.py."""
        raise NotImplementedError

    def synsets(self, candidates: Ragged) -> np.ndarray:
        return self.index.sense_synsets[candidates.data[:, 0]]

    def outputs(self, candidates: Ragged) -> Tensor:
        """Each candidate's row of `(A + I)O`."""
        synsets, places = np.unique(self.synsets(candidates), return_inverse=True)
        # A synset has several neighbours, so all at once would take many times the memory.
        blocks = np.array_split(synsets, len(synsets) // _SYNSETS_AT_A_TIME + 1)
        return _take(torch.cat(list(map(self.output, blocks))), places)

    def logits(self, queries: Tensor, candidates: Ragged, outputs: Tensor | None = None) -> Tensor:
        """`Q` for each candidate; `queries` has a row for each row of `candidates`."""
        outputs = self.outputs(candidates) if outputs is None else outputs
        return (_take(queries, candidates.owners) * outputs).sum(1)

    def hidden_logits(self, queries: Tensor) -> Tensor:
        """`Z` for all synsets, a row a synset."""
        output = self.output
        scaled = queries * output.column_scales
        blocks = (quick_linear(scaled, block.float()).T for block in output.vectors.split(_BLOCK))
        return torch.cat(list(blocks)).mul_(output.scales[:, None])

    def all_logits(self, queries: Tensor) -> Tensor:
        """`Q` for all synsets, a row a query."""
        return self.output.structured(self.hidden_logits(queries)).T.contiguous()

    def prior(self, candidates: Ragged) -> Tensor:
        """A bias from how often each sense was labelled in other texts, and from its lemma.

        WordNet's sense order is not learned from: it comes from SemCor's own labels, so in
        training it gives the answer away, and the network would learn to lean on it. The order only
        stands in for the counts of a word that has none.
        """
        senses, kinds = candidates.data[:, 0], candidates.data[:, 1]
        entries = self.index.sense_entries[senses]
        pos = self.index.entry_pos[entries].astype(np.int64)
        counts = self.counts[senses]
        if candidates.data.shape[1] > OWN_COUNT:
            counts = counts - counts.new_tensor(candidates.data[:, OWN_COUNT])
        frequency = self.count_prior[pos, 0] * counts.log1p() + self.count_prior[pos, 1] * (
            counts > 0
        )
        uncounted = padded(counts, candidates).amax(1)[candidates.owners] == 0
        order = uncounted * counts.new_tensor(np.log1p(senses - self.index.entry_starts[entries]))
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
