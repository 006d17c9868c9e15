"""Why a word got its sense: each candidate's logit, and what the graph added (EWISER's Table 5)."""

from dataclasses import dataclass

import numpy as np
import torch

from ..heads.protocol import Head
from ..inventory.protocol import SENSE
from ..inventory.synset import Synset, synset_of
from ..util.torch_state import own_state
from .batch import Batch, EncodedPassage
from .rows import context_vectors, unit_vectors
from .scorer import Scorer, Scores
from .settings import Settings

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


def explain(scorer: Scorer, passage: EncodedPassage, word: int, settings: Settings) -> Explanation:
    batch = Batch.of([passage])
    scores = scorer.score(batch, settings)
    (reading,) = (r for r in scorer.readings(batch, scores, settings)[0] if word in r.tokens)
    candidates = []
    if (span := reading.tokens) in scores.spans:
        with own_state(), torch.inference_mode():
            context = context_vectors(batch.words, batch.vectors, [span])
            (query,) = scorer.heads.queries(unit_vectors(batch.vectors, [span]), context)
            unit = scores.spans.index(span)
            candidates = _candidates(scorer.heads.senses, query, scores, unit, settings.prior)
    return Explanation(passage.words.text(span), candidates, reading.reason)


def _candidates(
    head: Head, query: torch.Tensor, scores: Scores, unit: int, prior: float
) -> list[Candidate]:
    index, output, rows = head.index, head.output, scores.candidates[np.array([unit])]
    synsets, start = index.sense_synsets[rows.data[:, SENSE]], scores.candidates.starts[unit]
    columns = zip(
        rows.data[:, SENSE],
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
