"""What a cell may state. Each claim raises when it is false."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import torch

from torch2rust.compare.comparison import Comparison, compare
from torch2rust.compare.tolerance import Tolerance


class ClaimError(AssertionError):
    """A statement of the book is not true."""

    def __init__(self, message: str, measured: Comparison | None = None) -> None:
        super().__init__(message)
        self.measured = measured


def agree(
    actual: torch.Tensor, expected: torch.Tensor, *, within: Tolerance, equal_nan: bool = False
) -> Comparison:
    """The two differ by rounding alone."""
    if not isinstance(within, Tolerance):
        raise TypeError("A tolerance is never typed. Get it from rounding(exact, terms=…).")
    result = compare(actual, expected, within, equal_nan=equal_nan)
    if result.mismatch:
        raise ClaimError(f"They should agree, but {result.mismatch}.", result)
    return result


def gap(actual: torch.Tensor, expected: torch.Tensor) -> Comparison:
    """Measures how far apart two tensors are, whatever their dtypes. Claims only equal shapes."""
    if actual.shape != expected.shape or actual.numel() == 0:
        raise ClaimError(f"They cannot be compared: {compare(actual, expected).mismatch}.")
    return compare(actual.double(), expected.double())


def differ(actual: torch.Tensor, expected: torch.Tensor, *, by: float) -> Comparison:
    """Some element is off by at least `by`. NaN is no proof of that."""
    if not by > 0:
        raise ValueError("Everything differs by at least 0. Give `by` a positive size.")
    result = gap(actual, expected)
    if math.isnan(result.error):
        raise ClaimError("One side holds NaN. If that is the point, claim it with holds().", result)
    if result.error < by:
        raise ClaimError(f"They should differ by {by:g}, but do by {result.error:.3g}.", result)
    return result


def identical(actual: object, expected: object) -> None:
    """Exactly equal: tensors, numbers, names, and lists or dicts of them."""
    if mismatch := _mismatch(actual, expected):
        raise ClaimError(f"They should be identical, but {mismatch}.")


def _mismatch(actual: object, expected: object) -> str:
    if isinstance(actual, torch.Tensor) and isinstance(expected, torch.Tensor):
        return compare(actual, expected).mismatch
    whole = f"one is {actual!r} and the other {expected!r}"
    if isinstance(actual, Mapping) and isinstance(expected, Mapping):
        if actual.keys() != expected.keys():
            return f"only one has the keys {sorted(map(str, actual.keys() ^ expected.keys()))}"
        found = ((key, _mismatch(actual[key], expected[key])) for key in actual)
        return next((f"under {key!r}, {reason}" for key, reason in found if reason), "")
    if isinstance(actual, list | tuple) and isinstance(expected, list | tuple):
        equal = len(actual) == len(expected) and not any(map(_mismatch, actual, expected))
        return "" if equal else whole
    # Python would take True for 1, and a tensor of one element for a number.
    if any(isinstance(actual, k) != isinstance(expected, k) for k in (bool, torch.Tensor)):
        return whole
    return "" if actual == expected else whole


def holds(condition: object, statement: str) -> None:
    """For what no other claim covers. `statement` says what should be true."""
    if isinstance(condition, torch.Tensor) and condition.dtype == torch.bool:
        condition = condition.numel() > 0 and bool(condition.all())
    if not isinstance(condition, bool):
        raise TypeError(f"holds() takes a bool or a bool tensor, not {type(condition).__name__}.")
    if not condition:
        raise ClaimError(f"It should hold that {statement}, but it does not.")


def says(text: str, fragment: str) -> None:
    """An error's text contains `fragment`."""
    if not fragment or fragment not in text:
        raise ClaimError(f"The message should contain {fragment!r}, but it is {text!r}.")


@contextmanager
def raises(kind: type[Exception], fragment: str) -> Iterator[None]:
    """The block fails with this message, which is printed as the cell's output."""
    try:
        yield
    except kind as error:
        says(str(error), fragment)
        print(f"{type(error).__name__}: {str(error).strip()}")
    else:
        raise ClaimError(f"It should raise {kind.__name__}, but it ran.")
