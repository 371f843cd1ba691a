"""Claims about random numbers, which cannot be compared one by one."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch

from torch2rust.compare.claims import ClaimError

FALSE_ALARM = 1e-9
"""For one claim, so that a thousand of them fail by chance less than once in a million builds."""

Cdf = Callable[[torch.Tensor], torch.Tensor]


@dataclass(frozen=True)
class Histogram:
    edges: torch.Tensor
    counts: torch.Tensor
    """Of every value drawn: none may lie outside the edges."""


def uniform(bound: float) -> Cdf:
    """U(-bound, bound)."""
    return lambda x: ((x + bound) / (2 * bound)).clamp(0, 1)


def normal(std: float) -> Cdf:
    """N(0, std²)."""
    return lambda x: torch.special.ndtr(x / std)


def _distance(sample: torch.Tensor | Histogram, cdf: Cdf) -> tuple[float, float]:
    """The largest gap between the two CDFs, and what chance allows (the DKW inequality)."""
    if isinstance(sample, Histogram):
        points, counts = sample.edges.double(), sample.counts.double()
        below = at_most = torch.cat([counts.new_zeros(1), counts.cumsum(0)])
    else:
        points = sample.detach().double().flatten().sort().values
        below = torch.arange(len(points), dtype=torch.float64)
        at_most = below + 1
    size = at_most[-1].item() if len(at_most) else 0
    allowed = math.sqrt(math.log(2 / FALSE_ALARM) / (2 * size)) if size else math.inf
    if allowed >= 0.5:
        raise ClaimError(f"{size:g} values are too few to tell distributions apart. Draw more.")
    if not points.isfinite().all():
        raise ClaimError("The sample holds NaN or infinity.")
    expected = cdf(points)
    return torch.maximum(at_most / size - expected, expected - below / size).max().item(), allowed


def follows(sample: torch.Tensor | Histogram, cdf: Cdf) -> None:
    """The sample could have been drawn from this distribution."""
    distance, allowed = _distance(sample, cdf)
    if not distance <= allowed:
        raise ClaimError(f"The CDFs are {distance:.3g} apart, and chance allows {allowed:.3g}.")


def departs(sample: torch.Tensor | Histogram, cdf: Cdf) -> None:
    """The sample was not drawn from this distribution."""
    distance, allowed = _distance(sample, cdf)
    if not distance > allowed:
        raise ClaimError(f"The CDFs are only {distance:.3g} apart; chance allows {allowed:.3g}.")
