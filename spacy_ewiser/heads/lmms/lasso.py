"""Non-negative sparse codes over a dictionary, and learning that dictionary.

scikit-learn's solvers take one vector at a time, which is too slow for a corpus. This is Lawson
and Hanson's active-set method, on a batch of vectors and with several new atoms a round.
"""

import torch
from torch import Tensor
from torch.linalg import solve_triangular
from torch.nn.functional import embedding_bag, normalize, pad
from tqdm import trange

_BATCH = 512
_NEW_ATOMS = 14  # a round
TOLERANCE = 0.01  # of the penalty: how far an unused atom may pass it
_RIDGE = 1e-5  # so that two like atoms leave a system solvable
_LEARNING_BATCH, _LEARNING_ROUNDS = 8192, 6


class Coder:
    """Finds the `a` ≥ 0 with the least ½‖x − a·atoms‖² + penalty·Σa. An atom is a row."""

    def __init__(self, atoms: Tensor, penalty: float, tolerance: float = TOLERANCE) -> None:
        self.atoms, self.penalty, self.tolerance = atoms, penalty, tolerance
        self._gram = atoms @ atoms.T
        self._gram.diagonal().add_(_RIDGE)

    @torch.no_grad()
    def __call__(self, vectors: Tensor) -> Tensor:
        with torch.autocast(vectors.device.type, enabled=False):
            return torch.cat([self._codes(part) for part in vectors.split(_BATCH)])

    def _codes(self, vectors: Tensor) -> Tensor:
        gains = vectors @ self.atoms.T - self.penalty
        codes, count = torch.zeros_like(gains), min(_NEW_ATOMS, len(self.atoms))
        # The rows that are not solved yet. Each has slots: their atoms, values and Gram matrix.
        rows = torch.arange(len(vectors), device=vectors.device)
        used, values, slopes = rows.new_zeros(len(rows), 0), gains[:, :0], gains
        gram = gains.new_zeros(len(rows), 0, 0)
        for _ in range(len(self.atoms)):
            steepest, new = slopes.topk(count, sorted=False)
            helps = steepest > self.tolerance * self.penalty
            if not (is_open := helps.any(dim=1)).all():
                codes.index_put_((rows[~is_open, None], used[~is_open]), values[~is_open], True)
                left, tables = is_open.nonzero()[:, 0], (rows, used, values, gram, new, helps)
                rows, used, values, gram, new, helps = (t.index_select(0, left) for t in tables)
            if not len(rows):
                break
            if (more := int((values > 0).sum(1).max()) + count - values.shape[1]) > 0:
                used, values = pad(used, (0, more)), pad(values, (0, more))
                gram = pad(gram, (0, more, 0, more))
            # New atoms take empty slots, so that only their products are looked up.
            slots = values.topk(count, largest=False, sorted=False).indices
            used, free = used.scatter(1, slots, new), (values > 0).scatter(1, slots, helps)
            products = self._gram.take(new[:, :, None] * len(self.atoms) + used[:, None])
            each = torch.arange(len(rows), device=rows.device)[:, None]
            gram[each, slots] = gram.mT[each, slots] = products
            _descend(gram, gains[rows[:, None], used], values, free)
            slopes = gains.index_select(0, rows).sub_(self._explained(used, values))
        return codes.index_put_((rows[:, None], used), values, True)

    def _explained(self, used: Tensor, values: Tensor) -> Tensor:
        kept = values > 0
        starts = kept.sum(1).cumsum(0) - kept.sum(1)
        return embedding_bag(
            used[kept], self._gram, starts, mode="sum", per_sample_weights=values[kept]
        )


def _descend(gram: Tensor, gains: Tensor, values: Tensor, free: Tensor) -> None:
    """Move `values` to the best point for their `free` atoms, dropping any that reaches zero."""
    rows = torch.arange(len(values), device=values.device)
    while len(rows):
        mask, now = free[rows], values[rows]
        ones = mask.to(gram.dtype)
        system = gram.index_select(0, rows).mul_(ones[:, :, None]).mul_(ones[:, None])
        system.diagonal(dim1=1, dim2=2).add_(~mask)
        goal = _solved(system, gains[rows] * mask)
        blocked = mask & (goal <= 0)
        room = torch.where(blocked, now / (now - goal).clamp(min=1e-30), 1)
        step = room.amin(1, keepdim=True)
        mask &= ~(blocked & (room == step))
        values[rows], free[rows] = now.lerp(goal, step).clamp(min=0) * mask, mask
        rows = rows[blocked.any(dim=1)]


def _solved(systems: Tensor, targets: Tensor) -> Tensor:
    """Transposed, a symmetric matrix is in LAPACK's order, which spares copies."""
    upper = torch.linalg.cholesky_ex(systems.mT, upper=True).L
    halfway = solve_triangular(upper.mT, targets[..., None], upper=False)
    return solve_triangular(upper, halfway, upper=True)[..., 0]


def learn_atoms(
    vectors: Tensor, count: int, penalty: float, tolerance: float = TOLERANCE
) -> Tensor:
    """Start from random vectors; code a batch, and refit the atoms to the codes so far."""

    def sample(size: int) -> Tensor:
        return normalize(vectors[torch.randperm(len(vectors))[:size]].float())

    atoms = sample(count)
    atoms = torch.cat([atoms, normalize(torch.randn(count - len(atoms), atoms.shape[1]).to(atoms))])
    together, explained = atoms.new_zeros(count, count), torch.zeros_like(atoms)
    inertia = 0.01 * torch.eye(count).to(atoms)  # an unused atom stays where it is
    for _ in trange(_LEARNING_ROUNDS, desc="dictionary", mininterval=2, delay=2):
        batch = sample(_LEARNING_BATCH)
        codes = Coder(atoms, penalty, tolerance)(batch)
        by_atom = codes.T.to_sparse()
        # Older codes were made with worse atoms.
        together, explained = 0.7 * together + by_atom @ codes, 0.7 * explained + by_atom @ batch
        atoms = normalize(torch.linalg.solve(together + inertia, explained + inertia @ atoms))
    return atoms
