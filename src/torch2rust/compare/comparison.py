"""The one comparison of two tensors."""

from dataclasses import dataclass

import torch

from torch2rust.compare.tolerance import Tolerance


@dataclass(frozen=True)
class Comparison:
    count: int
    error: float
    """The largest absolute difference. NaN where the two cannot be subtracted."""
    tolerance: float
    mismatch: str = ""
    """Why they disagree; empty if they agree."""

    def __float__(self) -> float:
        return self.error

    def _ipython_display_(self) -> None:
        """Shows nothing, so that a cell may end with a claim."""


def compare(
    actual: torch.Tensor,
    expected: torch.Tensor,
    within: Tolerance | None = None,
    *,
    equal_nan: bool = False,
) -> Comparison:
    """Element by element, and exactly if `within` is not given.

    Shapes and dtypes must be equal, except that with a tolerance `expected` may be the f64
    reference. An infinity matches only itself, and NaN matches nothing unless `equal_nan`.
    """
    count, tolerance = actual.numel(), float(within or 0)

    def unlike(reason: str) -> Comparison:
        return Comparison(count, float("nan"), tolerance, reason)

    if actual.shape != expected.shape:
        return unlike(f"the shapes are {list(actual.shape)} and {list(expected.shape)}")
    if count == 0:
        return unlike("there is nothing to compare")
    if actual.dtype != expected.dtype and not (within and expected.dtype == torch.float64):
        return unlike(f"the dtypes are {actual.dtype} and {expected.dtype}")
    if within and within.dtype != actual.dtype:
        return unlike(f"the tolerance is for {within.dtype}, and the tensor is {actual.dtype}")
    if within and within.bound.ndim and within.bound.shape != actual.shape:
        return unlike(f"the tolerance is for the shape {list(within.bound.shape)}")

    actual, expected = actual.detach().cpu(), expected.detach().cpu()
    same = actual == expected  # Before the cast: f64 cannot hold every i64.
    if equal_nan:
        same |= actual.isnan() & expected.isnan()
    gap = (actual.double() - expected.double()).abs().masked_fill(same, 0)
    wrong = ~(same | (gap <= within.bound)) if within else ~same
    mismatch = ""
    if wrong.any():
        worst = gap.nan_to_num(nan=float("inf")).masked_fill(~wrong, -1).argmax()
        index = [int(at) for at in torch.unravel_index(worst, gap.shape)]
        pair = f"{actual.flatten()[worst].item()!r} against {expected.flatten()[worst].item()!r}"
        mismatch = (
            f"{int(wrong.sum())} of {count} elements are beyond the tolerance {tolerance:.3g}; "
            f"at {index}, {pair}"
        )
    return Comparison(count, gap.max().item(), tolerance, mismatch)
