"""A head of one linear layer."""

from spacy_ewiser.heads.linear import Linear
from spacy_ewiser.heads.protocol import HEADS
from spacy_ewiser.heads.senses import SenseHead


@HEADS.register("toy")
class ToyHead(SenseHead):
    def __init__(self, index, output, width, hidden):
        super().__init__(index, output)
        self.layer = Linear(width, output.width)

    def queries(self, inputs, contexts=None, drop=0.0):
        return self.layer(inputs).float()
