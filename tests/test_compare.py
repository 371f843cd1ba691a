"""The comparison, and that each claim can fail."""

import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from torch2rust.cells import (
    Histogram,
    agree,
    departs,
    differ,
    follows,
    formula,
    gap,
    holds,
    identical,
    normal,
    raises,
    rounding,
    says,
    uniform,
)
from torch2rust.cells.display import as_text
from torch2rust.compare.claims import ClaimError

NAN, INF = math.nan, math.inf
t = torch.tensor
ONES = rounding(torch.ones(2, dtype=torch.float64), terms=1)
DTYPES = st.sampled_from([torch.float32, torch.float16, torch.bfloat16])
VALUES = st.lists(st.floats(-1e4, 1e4), min_size=1, max_size=20)


@given(VALUES, DTYPES, st.booleans())
def test_one_rounding_always_agrees(values, dtype, each):
    exact = t(values, dtype=torch.float64)
    result = agree(exact.to(dtype), exact, within=rounding(exact, dtype, terms=1, each=each))
    assert result.count == len(values)


@given(st.integers(-20, 20), st.integers(0, 99))
def test_one_wrong_element_is_found_at_any_scale(power, at):
    exact = formula(100, seed=1).double() * 10.0**power
    wrong = exact.float()
    wrong[at] += 1e-4 * 10.0**power
    with pytest.raises(ClaimError, match=rf"1 of 100 elements .* at \[{at}\]"):
        agree(wrong, exact.float(), within=rounding(exact, terms=100))


@pytest.mark.parametrize(
    ("actual", "expected", "reason"),
    [
        (t([[1.0, 1.0]]), t([1.0, 1.0]), "shapes"),
        (t([1.0, 1.0]).half(), t([1.0, 1.0]), "dtypes"),
        (t([1.0, 1.0]).double(), t([1.0, 1.0]).double(), "tolerance is for torch.float32"),
        (t([]), t([]), "nothing to compare"),
        (t([1.0, NAN]), t([1.0, NAN]), "nan against nan"),
        (t([1.0, NAN]), t([1.0, 1.0]), "nan against 1.0"),
        (t([1.0, INF]), t([1.0, -INF]), "inf against -inf"),
        (t([1.0, INF]), t([1.0, 3e38]), "inf against"),
    ],
)
def test_what_never_agrees(actual, expected, reason):
    with pytest.raises(ClaimError, match=reason):
        agree(actual, expected, within=ONES)


def test_infinity_matches_itself_and_widens_no_tolerance():
    exact = t([INF, NAN, 1.0], dtype=torch.float64)
    within = rounding(exact, terms=1)
    assert agree(exact.float(), exact, within=within, equal_nan=True).error == 0
    assert float(within) == torch.finfo(torch.float32).eps


def test_each_holds_a_small_element_to_its_own_size():
    exact = t([1.0, 1e-9], dtype=torch.float64)
    agree(t([1.0, 0.0]), exact, within=rounding(exact, terms=1))
    with pytest.raises(ClaimError):
        agree(t([1.0, 0.0]), exact, within=rounding(exact, terms=1, each=True))


def test_a_tolerance_is_neither_typed_nor_taken_from_f32():
    with pytest.raises(TypeError, match="never typed"):
        agree(t([1.0]), t([1.0]), within=1e-3)
    with pytest.raises(TypeError, match="f64 reference"):
        rounding(t([1.0]), terms=1)


def no_error():
    with raises(ValueError, "x"):
        pass


def another_error():
    with raises(ValueError, "this"):
        raise ValueError("that")


@pytest.mark.parametrize(
    "false_claim",
    [
        lambda: differ(t([1.0]), t([1.05]), by=0.1),
        lambda: differ(t([NAN]), t([1.0]), by=0.1),
        lambda: differ(t([1.0, 2.0]), t([9.0]), by=0.1),
        lambda: gap(t([]), t([])),
        lambda: identical(t([2**60]), t([2**60 + 1])),
        lambda: identical(t([1]), t([1.0])),
        lambda: identical(t([1]), 1),
        lambda: identical([True], [1]),
        lambda: identical([1, 2], [1]),
        lambda: identical({"a": 1}, {"a": 1, "b": 2}),
        lambda: identical({"a": [t([1])]}, {"a": [t([2])]}),
        lambda: holds(t([True, False]), "all"),
        lambda: holds(t([], dtype=torch.bool), "all of nothing"),
        lambda: says("text", ""),
        lambda: says("text", "other"),
        no_error,
        another_error,
    ],
)
def test_a_false_claim_raises(false_claim):
    with pytest.raises(ClaimError):
        false_claim()


def test_distributions_are_told_apart_from_samples_and_from_histograms():
    sample = torch.rand(50_000, generator=torch.Generator().manual_seed(0)) * 2 - 1
    histogram = Histogram(torch.linspace(-1, 1, 41), sample.histc(40, -1, 1))
    for drawn in (sample, histogram):
        follows(drawn, uniform(1))
        departs(drawn, normal(3**-0.5))  # The same standard deviation.
        with pytest.raises(ClaimError):
            follows(drawn, uniform(1.1))
        with pytest.raises(ClaimError):
            departs(drawn, uniform(1))
    with pytest.raises(ClaimError, match="too few"):
        follows(sample[:20], uniform(1))


@pytest.mark.parametrize(
    ("value", "text"),
    [(t(1.49e-8), "1.49e-8"), (t(67), "67"), (4096.0, "4,096"), (torch.Size([8, 4]), "[8, 4]")],
)
def test_values_read_as_people_write_them(value, text):
    assert as_text(value) == text
