"""Figures with their 95% intervals."""

import math

import numpy as np

from unbubble.algorithms.measures.crossing import across, counted
from unbubble.algorithms.measures.segregation import Segregation
from unbubble.graph import Edges
from unbubble.graph.attribute import Attribute
from unbubble.jobs.results.summary import Estimate
from unbubble.jobs.statistics.small_counts import ReportedGroups, enough

_Z = 1.96


def around(value: float, error: float, optimism: float = 0.0) -> Estimate:
    """Return a normal interval, which reaches further up if the value may be too low."""
    return Estimate(value=value, low=value - _Z * error, high=value + _Z * error + optimism)


def share(hits: float, total: float, repeats: int) -> Estimate:
    """Return a proportion with Wilson's interval, where each link was counted `repeats` times."""
    if not total:
        return Estimate()
    part, pull = hits / total, _Z**2 / (total / repeats)
    half = math.sqrt(pull * part * (1 - part) + pull**2 / 4)
    low, high = ((part + pull / 2 + side * half) / (1 + pull) for side in (-1, 1))
    return Estimate(value=part, low=max(low, 0), high=min(high, 1))


def recall(found: float, to_find: float, repeats: int) -> Estimate:
    """Return the share of links found, unless there were too few to show."""
    return share(found, to_find, repeats) if enough(to_find / repeats) else Estimate()


def cross_share(attribute: Attribute, pairs: Edges) -> float | None:
    """Return the share of pairs that join different groups, or quartiles, unless they are few."""
    known = counted(attribute, pairs)
    return across(attribute, known).size / known.size if enough(known.size) else None


def exposure(reported: ReportedGroups, pairs: Edges) -> list[Estimate]:
    """Return the mean number of lists that a member of each reported group is in."""
    shown = np.bincount(pairs.targets, minlength=len(reported.codes))
    people = reported.sizes
    mean = reported.total(shown) / people
    variance = np.maximum(reported.total(shown**2) / people - mean**2, 0)
    return list(map(around, mean, np.sqrt(variance / people)))


def accepted_modred(today: Segregation, accepted: Segregation, pairs: Edges) -> Estimate:
    """Estimate it from the accepted pairs and their totals."""
    return as_modred(today, around(accepted.value, accepted.error(pairs)))


def as_modred(today: Segregation, q: Estimate) -> Estimate:
    value, low, high = (None if x is None else today.modred(x) for x in (q.value, q.high, q.low))
    return Estimate(value=value, low=low, high=high)
