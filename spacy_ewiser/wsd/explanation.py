"""Why a word got its sense: each candidate's logit, and what the graph added (EWISER's Table 5)."""

from dataclasses import dataclass

import numpy as np
import torch

from ..heads.senses import SenseHead
from ..inventory.synset import Synset, synset_of
from .disambiguator import Scores

_NEIGHBOURS_SHOWN = 3


@dataclass(frozen=True)
class Neighbour:
    synset: Synset
    weight: float
    logit: float

    @property
    def added(self) -> float:
        return self.weight * self.logit


@dataclass(frozen=True)
class Candidate:
    synset: Synset
    sense_key: str | None  # None for a word that is not English
    probability: float
    logit: float  # the paper's z
    structured_logit: float  # q: z, plus what each neighbour added
    prior: float
    topic: float  # from the senses chosen nearby
    neighbours: list[Neighbour]  # the one that added most comes first

    @property
    def gloss(self) -> str:
        return self.synset.definition()


@dataclass(frozen=True)
class Explanation:
    text: str
    candidates: list[Candidate]  # best first
    no_sense_reason: str | None

    def __str__(self) -> str:
        return self.format()

    def format(self, neighbours: int | None = _NEIGHBOURS_SHOWN) -> str:
        """A table with some of each candidate's neighbours; None shows all."""
        why = self.no_sense_reason
        lines = [f"{self.text}: no sense ({why})" if why else self.text]
        for c in self.candidates:
            lines.append(
                f"{c.synset.name():<26} p {c.probability:.3f}  z {c.logit:5.1f}  "
                f"q {c.structured_logit:5.1f}  prior {c.prior:+.1f}  topic {c.topic:+.1f}  "
                f"{c.gloss}"
            )
            shown = c.neighbours[:neighbours]
            lines += [
                f"    {n.added:+5.1f} = {n.weight:.2f} x {n.logit:5.1f}  {n.synset.name()}"
                for n in shown
            ]
            if rest := c.neighbours[len(shown) :]:
                lines.append(f"    {sum(n.added for n in rest):+5.1f} from {len(rest)} more")
        return "\n".join(lines)


@torch.inference_mode()
def explain_unit(head: SenseHead, scores: Scores, unit: int, prior: float) -> list[Candidate]:
    index, output, query = head.index, head.output, scores.queries[unit]
    rows = scores.candidates[np.array([unit])]
    synsets, start = head.synsets(rows), scores.candidates.starts[unit]
    columns = zip(
        rows.data[:, 0],
        synsets,
        scores.probabilities[start:].tolist(),
        (output.embeddings(synsets) @ query).tolist(),
        head.logits(query[None], rows).tolist(),
        (prior * head.prior(rows)).tolist(),
        scores.topic[start:].tolist(),
        strict=False,
    )
    candidates = []
    for sense, synset, *figures in columns:
        edges = output.edges[np.array([synset])].data
        targets = output.edge_targets[edges]
        weights, logits = output.edge_weights[edges], output.embeddings(targets) @ query
        neighbours = [
            Neighbour(synset_of(index.synset_ids[target], index.added), weight, logit)
            for target, weight, logit in zip(
                targets, weights.tolist(), logits.tolist(), strict=True
            )
        ]
        neighbours.sort(key=lambda neighbour: -neighbour.added)
        identity = synset_of(index.synset_ids[synset], index.added), index.sense_keys[sense] or None
        candidates.append(Candidate(*identity, *figures, neighbours=neighbours))  # type: ignore[misc]
    return candidates
