"""Refuse a protected attribute on which the result would be meaningless or harmful."""

import re

import numpy as np

from unbubble.errors import UnbubbleError
from unbubble.graph.attribute import Attribute
from unbubble.graph.attribute.ages import ADULT, ANY_DATE, may_mix_minors_and_adults
from unbubble.graph.attribute.names import names_a_birth
from unbubble.graph.attribute.values import spelling

_FRACTION = re.compile(r"[-+]?\d*[.,]\d+(e[-+]?\d+)?")
_LONG = re.compile(r"-?\d{5,}")
_FEW_GROUPS, _VERY_MANY_GROUPS = 30, 1000
# Two in three students can be the only one from their high school, and those are real groups.
_NEARLY_ALL = 0.9


def require_usable(attribute: Attribute, *, mixing: bool) -> None:
    """Take everyone's values, not a sample. `mixing` says that fairness will mix people by it."""
    attribute.require_variety()
    if mixing and _may_pair_minors_with_adults(attribute):
        raise UnbubbleError(
            f"The attribute {attribute.name!r} looks like an age or a birth date, and its values "
            f"do not show that everyone is on the same side of {ADULT}, so mixing by it could "
            "steer adults to children. Keep minors and adults apart with `within`, or in "
            "separate jobs with `filter`; or protect another attribute, or set fairness to "
            "off."
        )
    if not attribute.numeric and _too_fine(attribute):
        raise UnbubbleError(
            f"The attribute {attribute.name!r} has so many different values that people hardly "
            "share a group. If they are numbers or dates, list it under `numeric`; otherwise "
            "protect a coarser attribute."
        )


def _may_pair_minors_with_adults(attribute: Attribute) -> bool:
    if not (mixed := may_mix_minors_and_adults(attribute)) or attribute.partitions is None:
        return mixed
    partition = attribute.partitions.codes
    members = np.split(np.argsort(partition), np.cumsum(np.bincount(partition))[:-1])
    return any(may_mix_minors_and_adults(attribute.take(people)) for people in members)


def _too_fine(attribute: Attribute) -> bool:
    sizes = np.bincount(attribute.codes[attribute.known])
    used, people = np.flatnonzero(sizes), sizes.sum()
    if len(used) <= _FEW_GROUPS:
        return False
    if np.count_nonzero(sizes == 1) >= _NEARLY_ALL * people:
        return True
    if len(used) <= min(people / 3, _VERY_MANY_GROUPS):
        return False
    texts = [spelling(attribute.groups[code]) for code in used[:: 1 + len(used) // 1000]]
    born = names_a_birth(attribute.name)
    measured = sum(
        bool(
            ANY_DATE.fullmatch(text)
            or _FRACTION.fullmatch(text)
            or (born and _LONG.fullmatch(text))
        )
        for text in texts
    )
    return 2 * measured > len(texts)
