"""One property of every person: a set of groups or a number, either of which may be unknown."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from unbubble.errors import UnbubbleError
from unbubble.graph.attribute.numbers import band_names, parsed, wild
from unbubble.graph.attribute.values import Value, refusals, shown, spelling, stated

UNKNOWN = -1


class Partitions(NamedTuple):
    codes: np.ndarray
    """Each person's partition."""
    means: np.ndarray
    """A row for each partition: each group's share of its links' ends, or their mean number."""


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
    dates: bool = False
    """True when `numbers` were given as dates. They are then years, with a fraction."""
    as_given: np.ndarray | None = None
    """`numbers` with the wild values, which count as unknown, left in. None if there are none."""
    blanks: tuple[str, ...] = ()
    """The texts, such as N/A, that were read as no value."""
    partitions: Partitions | None = None
    """Where pairs must stay inside partitions, what chance means in each."""

    @classmethod
    def from_values(
        cls,
        name: str,
        values: Sequence[object],
        *,
        numeric: bool = False,
        declined: Iterable[Value] = (),
    ) -> Self:
        """Encode raw values, by the rule in `values.py`."""
        return cls.from_distinct(name, *_distinct(name, values), numeric=numeric, declined=declined)

    @classmethod
    def from_distinct(
        cls,
        name: str,
        raw: Sequence[object],
        position: np.ndarray,
        *,
        numeric: bool = False,
        declined: Iterable[Value] = (),
    ) -> Self:
        """Do the same, given a column's distinct values and each person's place among them."""
        spelt, refused = list(map(spelling, raw)), refusals(declined)
        texts = stated(spelt, refused)
        code_of = {text: code for code, text in enumerate(texts)}
        codes = np.array([code_of.get(text, UNKNOWN) for text in spelt], np.int32)
        refusing = np.array([text in refused for text in spelt], bool)
        blank = (raw[at] for at in np.flatnonzero((codes == UNKNOWN) & ~refusing).tolist())
        blanks = tuple(str(value) for value in blank if isinstance(value, str))
        column = cls(name, (), codes[position], refusing[position], blanks=blanks)
        if numeric:
            return column._with_numbers(*parsed(name, texts))
        # A group goes by its shortest form, which has no stray marks.
        forms = zip(spelt, map(shown, raw), strict=True)
        names = dict(sorted(forms, key=lambda form: (-len(str(form[1])), repr(form[1]))))
        return replace(column, groups=tuple(names[text] for text in texts))

    def _with_numbers(self, distinct: np.ndarray, dates: bool) -> Self:
        given = np.append(distinct, np.nan)[self.codes]
        stray = wild(self.name, given)
        return replace(
            self,
            codes=np.where(stray, UNKNOWN, np.minimum(self.codes, 0)).astype(np.int32),
            numbers=np.where(stray, np.nan, given),
            dates=dates,
            as_given=given if stray.any() else None,
        )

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
        cuts = self.quartiles()
        codes = np.where(self.known, np.searchsorted(cuts, self.numbers), UNKNOWN)
        return codes.astype(np.int32), band_names(cuts)

    @cached_property
    def likeliest(self) -> np.ndarray:
        """Each person's band, from the inferred value where none is declared."""
        if self.inferred is None:
            return self.bands[0]
        if self.numeric:
            codes = np.searchsorted(self.quartiles(), self.inferred)
        else:
            codes = self.inferred.argmax(axis=1)
        return np.where(self.placed, codes, UNKNOWN).astype(np.int32)

    def quartiles(self) -> np.ndarray:
        assert self.numbers is not None
        declared = self.numbers[self.known]
        return np.unique(np.quantile(declared, [0.25, 0.5, 0.75])) if len(declared) else declared

    def within(self, partition: np.ndarray, sources: np.ndarray, targets: np.ndarray) -> Self:
        """Return the attribute with the mix of each partition, by the links inside it."""
        known, count = self.known, int(partition.max()) + 1
        inside = known[sources] & known[targets] & (partition[sources] == partition[targets])
        ends = np.bincount(np.append(sources[inside], targets[inside]), minlength=len(known))
        # The trace more lets head counts decide in a partition without links.
        places, weights = partition[known], ends[known] + 1e-9
        if self.numbers is None:
            cells = places.astype(np.int64) * len(self.groups) + self.codes[known]
            sums = np.bincount(cells, weights, count * len(self.groups)).reshape(count, -1)
        else:
            sums = np.bincount(places, weights * self.numbers[known], count)[:, None]
        totals = np.maximum(np.bincount(places, weights, count), 1e-300)
        return replace(self, partitions=Partitions(partition, sums / totals[:, None]))

    def declared_only(self) -> Self:
        return self if self.inferred is None else replace(self, inferred=None)

    def take(self, people: np.ndarray) -> Self:
        """Return the attribute of the given people, in that order."""
        return replace(
            self,
            partitions=self.partitions
            and self.partitions._replace(codes=self.partitions.codes[people]),
            codes=self.codes[people],
            declined=self.declined[people],
            numbers=None if self.numbers is None else self.numbers[people],
            inferred=None if self.inferred is None else self.inferred[people],
            as_given=None if self.as_given is None else self.as_given[people],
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


def _distinct(name: str, values: Sequence[object]) -> tuple[list[object], np.ndarray]:
    """Return the distinct values and each row's place among them."""
    if isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind in "biufM":
        distinct, places = np.unique(values, return_inverse=True)
        return list(distinct), places
    seen: dict[tuple[type, object], int] = {}
    try:
        # The type is part of the key because True == 1.
        position = [seen.setdefault((type(value), value), len(seen)) for value in values]
    except TypeError:
        raise UnbubbleError(
            f"The attribute {name!r} holds lists or maps. Give each person one string, number "
            "or boolean."
        ) from None
    return [value for _, value in seen], np.array(position, np.int64)
