"""Messy clocks give the clean graph's times wherever they can, and say what they found."""

import time

import numpy as np
import pytest

from unbubble.graph import Edges
from unbubble.graph.clock import AmbiguousTimes, cleaned

RNG = np.random.default_rng(0)
N, ROWS = 500, 10_000
ENDS = RNG.integers(N, size=(2, ROWS))
DATES = np.sort(RNG.uniform(1.2e9, 1.5e9, ROWS)).round()
SOME = RNG.random(ROWS) < 0.2


def clean(times, ends=ENDS):
    times, found = cleaned(Edges(*ends, times=times), ends.max() + 1)
    return times, " and ".join(found)


@pytest.mark.parametrize(
    "times",
    [
        DATES,
        DATES - DATES[0],
        (DATES - DATES[0]) * 10,
        DATES // 2.6e6 * 2.6e6,
        np.maximum(np.arange(ROWS) // 500 - 9.0, 1),
        1990 + (DATES - DATES[0]) // 3e7,
        np.linspace(-9e8, 1.5e9, ROWS),
        np.sort(RNG.lognormal(0, 1.5, ROWS)),
    ],
    ids=["dates", "from-start", "long", "months", "waves", "years", "from-1941", "long-tail"],
)
def test_a_clean_clock_is_left_alone(times):
    result, found = clean(times)
    np.testing.assert_array_equal(result, times)
    assert found == ""


@pytest.mark.parametrize("unit", [1e3, 1e6, 1e9])
@pytest.mark.parametrize("rows", [SOME, ~SOME, SOME | ~SOME, np.arange(ROWS) > 7000])
def test_units_are_converted(unit, rows):
    result, found = clean(np.where(rows, DATES * unit, DATES))
    np.testing.assert_allclose(result, DATES)
    odd = min(rows.sum(), (~rows).sum())
    assert found.startswith(f"{odd:,} were in another unit") if odd else not found


@pytest.mark.parametrize("rows", [SOME, ~SOME])
@pytest.mark.parametrize(
    ("junk", "words"),
    [
        (np.nan, "have no time"),
        (0.0, "1970"),
        (-62135596800.0, "1970"),
        (1.3e9 + 0.5, "migration"),
        (1.6e9, "migration"),
        (4102444800.0, "future"),
        (time.time() + RNG.uniform(2e5, 3e7, ROWS), "future"),
    ],
)
def test_times_that_cannot_be_right_are_dropped(junk, words, rows):
    result, found = clean(np.where(rows, junk, DATES))
    np.testing.assert_array_equal(result, np.where(rows, np.nan, DATES))
    assert found.startswith(f"{rows.sum():,} ")
    assert words in found


@pytest.mark.parametrize("span", [86_400, 3e7])
def test_various_times_in_1970_are_dropped(span):
    result, _ = clean(np.where(SOME, RNG.uniform(0, span, ROWS), DATES))
    np.testing.assert_array_equal(np.isnan(result), SOME)


def test_a_far_time_on_another_clock_is_dropped():
    waves = 1.0 + np.arange(ROWS) // 1000
    np.testing.assert_array_equal(np.isnan(clean(np.where(SOME, 4.1e9, waves))[0]), SOME)


@pytest.mark.parametrize(
    "times",
    [np.where(SOME, DATES // 1000, DATES), np.where(SOME, 1000, 1) * (DATES - 1.1e9) // 1e4],
)
def test_an_unclear_mix_of_units_is_refused_by_row(times):
    with pytest.raises(AmbiguousTimes, match="one unit") as refused:
        clean(times)
    np.testing.assert_array_equal(refused.value.rows, np.flatnonzero(SOME))


def test_a_mix_of_units_from_a_start_of_zero_is_refused():
    with pytest.raises(AmbiguousTimes):
        clean(np.where(SOME, 1000, 1) * (DATES - DATES[0]) // 100)


@pytest.mark.parametrize("interleaved", [False, True])
def test_a_cohort_with_no_earlier_links_is_not_taken_for_recent_activity(interleaved):
    cohort = (np.arange(ROWS) >= 9400) & (~SOME | (not interleaved))
    result, found = clean(DATES, np.where(cohort, N + ENDS % 80, ENDS))
    np.testing.assert_array_equal(np.isnan(result), cohort)
    assert "cohort" in found
