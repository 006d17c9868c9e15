"""The int8 rows of `O`, in as few bytes as their values allow."""

import torch
from torch import Tensor


def packed(name: str, table: Tensor) -> dict[str, Tensor]:
    """If most values are zero, the others and their places. If they fit in four bits, uint8 with
    the right half of a row in the high bits.
    """
    if table.count_nonzero() < table.numel() // 10 and table.numel() < 2**31:
        places = table.flatten().nonzero()[:, 0]
        shape = torch.tensor(table.shape)
        return {name: table.flatten()[places], "places": places.int(), "shape": shape}
    if table.shape[1] % 2 or table.min() < -8 or table.max() > 7:
        return {name: table}
    left, right = (table + 8).to(torch.uint8).chunk(2, dim=1)
    return {name: left | right << 4}


def unpacked(name: str, tables: dict[str, Tensor]) -> Tensor:
    table = tables[name]
    if "places" in tables:
        return table.new_zeros(tables["shape"].tolist()).put_(tables["places"].long(), table)
    if table.dtype != torch.uint8:
        return table
    return torch.cat([table & 15, table >> 4], dim=1).view(torch.int8).sub_(8)
