"""The answer for one word or multiword, whether it was predicted or is a label."""

from collections.abc import Sequence
from typing import NamedTuple


class Reading(NamedTuple):
    tokens: tuple[int, ...]
    synset_ids: tuple[str, ...] = ()  # best first
    probabilities: tuple[float, ...] = ()
    sense_key: str | None = None  # of the best
    reason: str | None = None  # why there is no sense
    is_label: bool = False  # given by a user or a corpus

    @classmethod
    def label(
        cls, tokens: Sequence[int], synset_ids: Sequence[str], sense_key: str | None = None
    ) -> Reading:
        """Any one of `synset_ids` is right."""
        synsets = tuple(dict.fromkeys(synset_ids))
        return cls(
            tuple(tokens), synsets, (1 / len(synsets),) * len(synsets), sense_key, is_label=True
        )

    @property
    def answers(self) -> tuple[str, ...]:
        """The best synset and any that tie with it, as those of a label do."""
        if self.reason:
            return ()
        return self.synset_ids[: self.probabilities.count(self.probabilities[0])]
