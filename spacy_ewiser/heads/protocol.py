"""What a sense head is, and how a model names one."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol

from torch import Tensor

from ..inventory.index import Index
from ..util.parts import Parts
from ..util.ragged import Ragged
from .structured import StructuredOutput

if TYPE_CHECKING:
    from .senses import SenseHead


class Head(Protocol):
    """What scoring needs. `SenseHead` has all of it but `queries`, and what training needs too."""

    index: Index
    output: StructuredOutput

    def queries(self, inputs: Tensor, contexts: Tensor | None = None, drop: float = 0.0) -> Tensor:
        """The paper's `H`: for each standardised vector, a row as wide as `O`."""

    def outputs(self, candidates: Ragged) -> Tensor:
        """Each candidate's row of `(A + I)O`."""

    def logits(self, queries: Tensor, candidates: Ragged, outputs: Tensor | None = None) -> Tensor:
        """`Q` for each candidate; `queries` has a row for each row of `candidates`."""

    def prior(self, candidates: Ragged) -> Tensor:
        """What each candidate gets whatever its context."""


# Made from the index, the output layer, the encoder's width and a hidden width.
HEADS: Parts[Callable[[Index, StructuredOutput, int, int], SenseHead]] = Parts("head")
