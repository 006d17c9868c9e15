"""Model-made labels for the words inside WordNet's definitions.

SemCor has a fifth of the synsets. A definition's words are about the synset that it defines,
which tells their senses, and many of those are rare ones.
"""

from collections.abc import Iterable, Iterator

import numpy as np
import torch
from torch.nn.functional import normalize

from .. import ids
from ..heads.heads import Heads
from ..inventory.index import RELATIONS
from ..inventory.lexicon import Lexicon
from ..reading import Reading
from .vectors import Encoded

_LEAD = 0.15  # in cosine, over the next candidate
_UNTAGGED = "na"  # the gloss corpus has people's labels for verbs' and adverbs' definitions


@torch.no_grad()
def label_definitions(
    definitions: Iterable[Encoded], heads: Heads, lexicon: Lexicon, glosses: np.ndarray
) -> Iterator[Encoded]:
    """A word gets its one candidate that is near the defined synset in the graph. If none is, it
    gets the one whose row of `glosses` is clearly the closest to that synset's.
    """
    index = lexicon.index
    centred = torch.tensor(glosses, dtype=torch.float32)
    glosses = normalize(centred - centred.mean(0)).numpy()
    up, related = index.adjacency(["hypernym", "instance_hypernym"]), index.adjacency(RELATIONS)
    near = (related + related @ up + up @ up @ up).tocsr()
    for defined, (words, lemma, vectors) in enumerate(definitions):
        if not lemma or index.synset_ids[defined][-1] not in _UNTAGGED:
            yield words, [], vectors
            continue
        neighbours = set(near.indices[near.indptr[defined] : near.indptr[defined + 1]].tolist())
        tags = heads.tagger(heads.inputs(vectors)).argmax(1).tolist()
        labels = []
        for word in range(lemma[0].tokens[-1] + 1, len(words)):
            if tags[word] >= len(ids.POS) or words.reasons[word]:
                continue
            senses = lexicon.choices(words.forms[word])[tags[word]][:, 0]
            synsets = index.sense_synsets[senses].tolist()
            if len(synsets) < 2:
                continue
            chosen = [synset for synset in synsets if synset in neighbours]
            if not chosen and defined not in synsets:
                cosines = glosses[synsets] @ glosses[defined]
                chosen = [
                    s for s, c in zip(synsets, cosines, strict=True) if c > cosines.max() - _LEAD
                ]
            if len(chosen) == 1:
                labels.append(Reading.label([word], [index.synset_ids[chosen[0]]]))
        yield words, labels, vectors
