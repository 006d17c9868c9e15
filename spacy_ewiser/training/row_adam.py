"""Adam for a table of which a step touches few rows."""

from typing import Any

import torch
from torch.optim.adam import adam


class RowAdam(torch.optim.Optimizer):
    """What torch's SparseAdam does, with the fused kernel in place of its dozen passes."""

    def __init__(self, table: torch.nn.Parameter, rate: float) -> None:
        super().__init__([table], {"lr": rate})
        moments = {name: torch.zeros_like(table) for name in ("mean", "square")}
        self.state[table] = moments | {"step": table.new_zeros(())}

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        (table,) = group["params"]
        state, gradient = self.state[table], table.grad
        if not (gradient._indices()[0].diff() > 0).all():
            gradient = gradient.coalesce()
        rows, wholes = gradient._indices()[0], [table, state["mean"], state["square"]]
        is_whole = len(rows) == len(table)
        parts = wholes if is_whole else [whole.index_select(0, rows) for whole in wholes]
        weights, means, squares = ([part] for part in parts)
        values, steps = [gradient._values().contiguous()], [state["step"].to(table.device)]
        constants: dict[str, Any] = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "weight_decay": 0.0}
        options: dict[str, Any] = {"fused": True, "amsgrad": False, "maximize": False}
        adam(weights, values, means, squares, [], steps, lr=group["lr"], **constants, **options)
        state["step"] = steps[0]
        for whole, part in () if is_whole else zip(wholes, parts, strict=True):
            whole.index_copy_(0, rows, part)
