"""Figures and counts as text: the pieces that the page and the terminal share."""

from typing import NamedTuple

from unbubble.jobs.results.summary import Estimate, Figure
from unbubble.jobs.statistics.small_counts import FEWEST_PEOPLE

_IRREGULAR = {"person": "people"}


class Table(NamedTuple):
    head: list[str]
    rows: list[list[str]]


Block = str | Table


def cell(figure: Figure, form: str, missing: str = "-") -> str:
    """Format a figure. What rounds to zero has no sign.

    >>> cell(-0.001, ".2f"), cell(-0.04, "+.1f"), cell(1200, ","), cell(None, ".2f")
    ('0.00', '0.0', '1,200', '-')
    """
    if figure is None:
        return missing
    text = format(figure, form)
    return text if text.strip("+-0.%") else text.lstrip("+-")


def number(figure: Figure, form: str = ".4f") -> str:
    return cell(figure, form, "not defined")


def interval(estimate: Estimate, form: str = ".2f", missing: str = "not defined") -> str:
    """Format a figure with its interval.

    >>> interval(Estimate(value=0.2, low=-0.001, high=0.4))
    '0.20 (0.00 to 0.40)'
    """
    value = cell(estimate.value, form, missing)
    if estimate.value is None or estimate.low is None or estimate.high is None:
        return value
    return f"{value} ({cell(estimate.low, form)} to {cell(estimate.high, form)})"


def counted(count: int | None, noun: str, verb: str = "") -> str:
    """Write a count with its noun, and a verb given as "singular|plural". None is a few.

    >>> counted(1, "link"), counted(1200, "person", "is|are"), counted(None, "pair")
    ('1 link', '1,200 people are', 'fewer than 10 pairs')
    """
    amount = f"fewer than {FEWEST_PEOPLE}" if count is None else f"{count:,}"
    noun = noun if count == 1 else _IRREGULAR.get(noun, f"{noun}s")
    return f"{amount} {noun} {verb.split('|')[0 if count == 1 else -1]}".rstrip()
