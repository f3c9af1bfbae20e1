"""Figures and counts as text: the pieces that the page and the terminal share."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from unbubble.jobs.results.summary import Estimate, Figure
from unbubble.jobs.statistics.small_counts import FEWEST_PEOPLE, OTHERS, UNDECLARED

# Below this, Q is too slight to call segregation, and a ratio to it means little.
NEAR_ZERO = 0.005
NO_RATIO = "Today's {0} cannot be told from 0, so no ratio to it is given."
SMALL_SETS = (
    f"Any set of under {FEWEST_PEOPLE} people is counted with a larger one, such as the undeclared."
)
_IRREGULAR = {"person": "people"}
_SIGN_OF_ZERO = re.compile(r"^[-+](?![^1-9]*[1-9])")


class Table(NamedTuple):
    head: list[str]
    rows: list[list[str]]


Block = str | Table


def cell(figure: Figure, form: str, missing: str = "-") -> str:
    """Format a figure. What rounds to zero has no sign.

    >>> cell(-0.001, ".2f"), cell(-0.04, "+.1f"), cell(1200, ","), cell(None, ".2f")
    ('0.00', '0.0', '1,200', '-')
    """
    return missing if figure is None else _SIGN_OF_ZERO.sub("", format(figure, form))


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


def share(figure: Figure) -> str:
    """Write a whole percentage that is 0% or 100% only if the share is.

    >>> share(0.001), share(0.5), share(0.997), share(1.0)
    ('<1%', '50%', '>99%', '100%')
    """
    text = cell(figure, ".0%")
    return re.sub("^100%", ">99%", re.sub("^0%", "<1%", text)) if figure and figure < 1 else text


def of_100(figure: Figure | Estimate, form: str = ".0%") -> str:
    """Write a share as so many of 100.

    >>> of_100(0.123), of_100(Estimate(value=0.012, low=0.01, high=0.02), ".1%")
    ('12', '1.2 (1.0 to 2.0)')
    """
    text = interval(figure, form, "-") if isinstance(figure, Estimate) else cell(figure, form)
    return text.replace("%", "")


def form_of(figures: Iterable[Figure], *, numeric: bool = False) -> str:
    """Return one format for some shares to be read together, or with `numeric` for amounts.

    >>> form_of([0.12, 0.5]), form_of([0.012, 0.5]), form_of([0.84, 1.3], numeric=True)
    ('.0%', '.1%', ',.2f')
    """
    sizes = [abs(figure) for figure in figures if figure] or [1]
    if numeric:
        return f",.{max(0, 2 - math.floor(math.log10(max(sizes))))}f"
    return ".1%" if min(sizes) < 0.02 else ".0%"


def crossing(
    links: str, found: float, others: Mapping[str, Figure], *, numeric: bool = False
) -> str:
    """Say how many of 100 links join different groups, and how many would in other cases.

    >>> crossing("links", 0.09, {"by chance": 0.5, "with fairness off": None})
    'Of 100 links, 9 join different groups; by chance 50 would.'
    """
    form, unit = form_of([found, *others.values()]), "quartiles" if numeric else "groups"
    would = (f"; {case} {of_100(x, form)} would" for case, x in others.items() if x is not None)
    return f"Of 100 {links}, {of_100(found, form)} join different {unit}{''.join(would)}."


def symbol(*, numeric: bool) -> str:
    return "r" if numeric else "Q"


def members(attribute: str, group: str) -> str:
    """Name a group so that it can stand in a sentence.

    >>> members("country", "7"), members("age", UNDECLARED)
    ('people whose country is 7', 'people who declared no age')
    """
    if group == UNDECLARED:
        return f"people who declared no {attribute}"
    if group == OTHERS:
        return f"the smaller groups by {attribute}"
    return f"people whose {attribute} is {group}"


def counted(count: int | None, noun: str, verb: str = "") -> str:
    """Write a count with its noun, and a verb given as "singular|plural". None is a few.

    >>> counted(1, "link"), counted(1200, "person", "is|are"), counted(None, "pair")
    ('1 link', '1,200 people are', 'fewer than 10 pairs')
    """
    amount = f"fewer than {FEWEST_PEOPLE}" if count is None else f"{count:,}"
    noun = noun if count == 1 else _IRREGULAR.get(noun, f"{noun}s")
    return f"{amount} {noun} {verb.split('|')[0 if count == 1 else -1]}".rstrip()
