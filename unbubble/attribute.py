"""One property of every person: a set of groups or a number, either of which may be unknown."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from unbubble.errors import UnbubbleError

Value = str | int | float | bool
UNKNOWN = -1


def spelling(value: object) -> str:
    """Return the form in which values are compared; the empty string means unknown.

    >>> [spelling(v) for v in (" Female", 2008.0, "2008", True, None, float("nan"))]
    ['female', '2008', '2008', 'true', '', '']
    """
    if isinstance(value, float | np.floating):
        if math.isnan(value):
            return ""
        if float(value).is_integer():
            return str(int(value))
    return "" if value is None else str(value).strip().casefold()


@dataclass(frozen=True, eq=False, repr=False)
class Attribute:
    """A column over the people of a graph. It has no `repr`, so that it cannot reach a log."""

    name: str
    groups: tuple[Value, ...]
    """The distinct declared values; empty when the attribute is numeric."""
    codes: np.ndarray
    """int32 index into `groups`, or UNKNOWN. A numeric attribute has 0 where it is declared."""
    declined: np.ndarray
    """True for people who refused to say. They are unknown and must stay so."""
    numbers: np.ndarray | None = None
    """The declared numbers, NaN where unknown; None when the attribute is a set of groups."""
    inferred: np.ndarray | None = None
    """Declared and inferred values together: (people, groups) probabilities, or one number for
    each person. NaN where the value is still unknown. None unless inference has run."""

    @classmethod
    def from_values(
        cls,
        name: str,
        values: Sequence[object],
        *,
        numeric: bool = False,
        declined: Iterable[Value] = (),
    ) -> Self:
        """Encode raw values. Letter case and surrounding spaces do not make a new group."""
        raw, position = _distinct(name, values)
        spelt = [spelling(value) for _, value in raw]
        refusals = {spelling(value) for value in declined} - {""}
        refused = np.array([text in refusals for text in spelt], bool)[position]
        stated = sorted(set(spelt) - refusals - {""})
        code_of = {text: code for code, text in enumerate(stated)}
        codes = np.array([code_of.get(text, UNKNOWN) for text in spelt], np.int32)[position]
        if numeric:
            numbers = np.append(_as_numbers(name, stated), np.nan)[codes]
            return cls(name, (), np.minimum(codes, 0), refused, numbers)
        by_repr = sorted(zip(spelt, raw, strict=True), key=lambda item: repr(item[1][1]))
        shown = {text: _plain(value) for text, (_, value) in by_repr}
        return cls(name, tuple(shown[text] for text in stated), codes, refused)

    @property
    def numeric(self) -> bool:
        return self.numbers is not None

    @property
    def known(self) -> np.ndarray:
        """True for people who declared a value."""
        return self.codes != UNKNOWN

    @cached_property
    def placed(self) -> np.ndarray:
        """True for people whose value is declared or inferred."""
        if self.inferred is None:
            return self.known
        return ~np.isnan(self.inferred if self.numeric else self.inferred[:, 0])

    @cached_property
    def bands(self) -> tuple[np.ndarray, list[str]]:
        """Declared values as named groups: numbers are cut at their quartiles."""
        if self.numbers is None:
            return self.codes, [str(group) for group in self.groups]
        cuts = self._quartiles()
        names = [f"up to {cut:g}" for cut in cuts] + [f"over {cut:g}" for cut in cuts[-1:]]
        codes = np.where(self.known, np.searchsorted(cuts, self.numbers), UNKNOWN)
        return codes.astype(np.int32), names

    @cached_property
    def likeliest(self) -> np.ndarray:
        """Each person's band, from the inferred value where none is declared."""
        if self.inferred is None:
            return self.bands[0]
        if self.numeric:
            codes = np.searchsorted(self._quartiles(), self.inferred)
        else:
            codes = self.inferred.argmax(axis=1)
        return np.where(self.placed, codes, UNKNOWN).astype(np.int32)

    def _quartiles(self) -> np.ndarray:
        assert self.numbers is not None
        declared = self.numbers[self.known]
        return np.unique(np.quantile(declared, [0.25, 0.5, 0.75])) if len(declared) else declared

    def declared_only(self) -> Self:
        return self if self.inferred is None else replace(self, inferred=None)

    def take(self, people: np.ndarray) -> Self:
        """Return the attribute of the given people, in that order."""
        return replace(
            self,
            codes=self.codes[people],
            declined=self.declined[people],
            numbers=None if self.numbers is None else self.numbers[people],
            inferred=None if self.inferred is None else self.inferred[people],
        )

    def require_variety(self) -> None:
        """Refuse an attribute on which segregation has no meaning."""
        column = self.codes if self.numbers is None else self.numbers
        distinct = np.unique(column[self.known]).size
        if distinct < 2:
            raise UnbubbleError(
                f"The attribute {self.name!r} has {'a single value' if distinct else 'no values'} "
                "among these people, so there are no groups to compare. Name an attribute with "
                "two or more values, or take in more people."
            )


def _distinct(name: str, values: Sequence[object]) -> tuple[list[tuple[type, object]], np.ndarray]:
    """Return the distinct (type, value) pairs and each row's place among them."""
    seen: dict[tuple[type, object], int] = {}
    try:
        # The type is part of the key because True == 1.
        position = [seen.setdefault((type(value), value), len(seen)) for value in values]
    except TypeError:
        raise UnbubbleError(
            f"The attribute {name!r} holds lists or maps. Give each person one string, number "
            "or boolean."
        ) from None
    return list(seen), np.array(position, np.int64)


def _plain(value: object) -> Value:
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, int | float) else str(value).strip()


def _as_numbers(name: str, texts: list[str]) -> np.ndarray:
    try:
        return np.asarray_chkfinite(texts, np.float64)
    except ValueError:
        raise UnbubbleError(
            f"The attribute {name!r} is listed as numeric, but some values are not finite numbers "
            "written like 1234.5. Correct them, list them under `declined`, or take it out of "
            "`numeric`."
        ) from None
