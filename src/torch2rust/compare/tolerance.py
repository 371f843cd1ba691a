"""How far rounding alone may move a result."""

import math
from dataclasses import dataclass

import torch


@dataclass(frozen=True)
class Tolerance:
    dtype: torch.dtype
    bound: torch.Tensor
    """In f64: one number, or one for each element."""

    def __float__(self) -> float:
        return self.bound.max().item()


def rounding(
    exact: torch.Tensor, dtype: torch.dtype = torch.float32, *, terms: int, each: bool = False
) -> Tolerance:
    """eps(dtype) × √terms × the largest magnitude in `exact`, the same computation in f64.

    `terms` counts the roundings behind one element: for layers in a row, the sum of their input
    widths. Their errors add up like a random walk, hence the root. A sum can cancel, so small
    elements get the tolerance of the largest. Where nothing cancels, `each=True` holds every
    element to its own magnitude.
    """
    if exact.dtype != torch.float64:
        raise TypeError(f"A tolerance comes from an f64 reference, not {exact.dtype}.")
    if exact.numel() == 0 or terms < 1:
        raise ValueError("A tolerance needs at least one element and one term.")
    info = torch.finfo(dtype)
    size = exact.detach().abs().nan_to_num(nan=0, posinf=0).clamp(min=info.smallest_normal)
    return Tolerance(dtype, info.eps * math.sqrt(terms) * (size if each else size.max()))
