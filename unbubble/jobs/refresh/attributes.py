"""A protected attribute as the whole graph has it, so that a few people are treated as in a run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from unbubble.algorithms.arrays import StoredArray
from unbubble.algorithms.fairness.randomized_response import Population, places_drawn
from unbubble.algorithms.measures.segregation import Excerpt, segregation_of
from unbubble.graph import Graph
from unbubble.graph.attribute import UNKNOWN, Attribute, Partitions
from unbubble.graph.attribute.values import NO_VALUE, refusals, spelling
from unbubble.settings import Settings


@dataclass(frozen=True, eq=False, repr=False)
class Distribution:
    name: str
    groups: dict[str, str]
    """Each group's spelling, and its name."""
    limits: StoredArray
    """Of a number: the lowest that is not wild, the quartiles, and the highest."""
    totals: StoredArray
    declared_totals: StoredArray
    means: StoredArray
    """Each partition's mix, if there are partitions."""
    declared: Population
    inferred: Population
    typical: StoredArray
    """For each band, the mean of the inferred values that point to it."""

    @classmethod
    def of(cls, graph: Graph, attribute: Attribute, settings: Settings) -> Self:
        totals = segregation_of(graph, attribute).totals
        declared_totals, limits, typical = totals, np.empty(0), np.empty(0)
        if attribute.numbers is not None:
            numbers = attribute.numbers[attribute.known]
            limits = np.hstack([numbers.min(), attribute.quartiles(), numbers.max()])
        if attribute.inferred is not None:
            declared_totals = segregation_of(graph, attribute.declared_only()).totals
        if not settings.store_inferred:
            attribute = attribute.declared_only()
        if attribute.inferred is not None:
            bands = np.where(attribute.known, UNKNOWN, attribute.likeliest)
            parts = (attribute.inferred[bands == band] for band in range(len(attribute.bands[1])))
            typical = np.array([part.sum(axis=0) / max(len(part), 1) for part in parts])
        return cls(
            attribute.name,
            {spelling(group): str(group) for group in attribute.groups},
            limits,
            totals,
            declared_totals,
            attribute.partitions.means if attribute.partitions else np.empty(0),
            Population.of(attribute, inferred=False),
            Population.of(attribute, inferred=True),
            typical,
        )

    def excerpt(
        self, rows: Sequence[dict[Any, Any]], partition: int | None, settings: Settings
    ) -> Excerpt:
        """Encode some people's columns. A value that the run did not meet is unknown."""
        values = [row.get(self.name) for row in rows]
        spelt, refused = list(map(spelling, values)), refusals(settings.declined)
        numbers = self._numbers(values, settings) if len(self.limits) else None
        codes = self._codes(spelt) if numbers is None else np.where(numbers == numbers, 0, UNKNOWN)
        partitions = None
        if len(self.means):
            means = self.means.mean(axis=0) if partition is None else self.means[partition]
            partitions = Partitions(np.zeros(len(rows), np.int32), means[None])
        found = Excerpt(
            self.name,
            tuple(self.groups.values()),
            codes.astype(np.int32),
            np.array([text in refused for text in spelt], bool),
            numbers,
            partitions=partitions,
            cuts=self.limits[1:-1],
            totals=self.totals,
            declared_totals=self.declared_totals,
        )
        if settings.infer == "off":
            return found
        silent = np.isin(spelt, NO_VALUE) & ~found.known & ~found.declined
        return replace(found, inferred=self._with_stored(found, rows, np.flatnonzero(silent)))

    def as_seen(self, graph: Graph, attribute: Attribute, partition: int | None) -> Attribute:
        """Return the attribute with each value but the recipient's replaced by its donor's."""
        return self._redrawn(graph, attribute, partition, graph.allowed.sees < 0)

    def donors(self, graph: Graph, seen: Attribute, partition: int | None) -> np.ndarray:
        """Return everyone, with the recipient replaced by someone of the group they are seen as."""
        donors, recipients = np.arange(graph.n, dtype=np.int32), graph.allowed.sees >= 0
        own = self._redrawn(graph, seen, partition, recipients).likeliest[recipients]
        if len(alike := np.flatnonzero(np.isin(seen.likeliest, own))):
            donors[recipients] = alike[0]
        return donors

    def _redrawn(
        self, graph: Graph, attribute: Attribute, partition: int | None, others: np.ndarray
    ) -> Attribute:
        places = places_drawn(graph, attribute)
        numbers = attribute.numbers
        stated = (attribute.codes if numbers is None else numbers).copy()
        guessed = np.full(graph.n, np.nan) if attribute.inferred is None else attribute.inferred
        guessed, undeclared = guessed.copy(), attribute.placed & ~attribute.known
        for members, population in ((attribute.known, self.declared), (undeclared, self.inferred)):
            redrawn = others & members & (places < 1)
            drawn = None if partition is None else population.drawn(partition, places[redrawn])
            if drawn is None:
                # With nothing to draw from, to use the others' values would give them away.
                stated[others & members] = UNKNOWN if numbers is None else np.nan
                guessed[others & members] = np.nan
            elif population is self.declared:
                stated[redrawn] = drawn
                if attribute.inferred is not None:
                    guessed[redrawn] = drawn if attribute.numeric else self._certain(drawn)
            else:
                guessed[redrawn] = self.typical[drawn]
        codes = stated if numbers is None else np.where(np.isnan(stated), UNKNOWN, attribute.codes)
        return replace(
            attribute,
            codes=codes,
            numbers=None if numbers is None else stated,
            inferred=None if attribute.inferred is None else guessed,
        )

    def _codes(self, spelt: Sequence[str]) -> np.ndarray:
        code_of = {text: code for code, text in enumerate(self.groups)}
        return np.array([code_of.get(text, UNKNOWN) for text in spelt], np.int32)

    def _numbers(self, values: Sequence[object], settings: Settings) -> np.ndarray:
        read = Attribute.from_values(self.name, values, numeric=True, declined=settings.declined)
        numbers = read.numbers if read.as_given is None else read.as_given
        assert numbers is not None
        return np.where((numbers >= self.limits[0]) & (numbers <= self.limits[-1]), numbers, np.nan)

    def _certain(self, codes: np.ndarray) -> np.ndarray:
        return np.where(
            codes[:, None] == UNKNOWN, np.nan, codes[:, None] == range(len(self.groups))
        )

    def _with_stored(
        self, declared: Attribute, rows: Sequence[dict[Any, Any]], people: np.ndarray
    ) -> np.ndarray:
        """Return the declared values, with the inferences that are stored for these people."""
        values, chances = (
            [rows[at].get((self.name, part)) for at in people] for part in ("value", "probability")
        )
        if declared.numbers is not None:
            inferred = declared.numbers.copy()
            inferred[people] = np.array(values, float)
            return inferred
        inferred, chance = self._certain(declared.codes), np.array(chances, float)[:, None]
        likeliest = self._certain(self._codes(list(map(spelling, values))))
        # Only the likeliest group is stored, so the others share what is left.
        rest = (1 - chance) / max(len(self.groups) - 1, 1)
        inferred[people] = likeliest * chance + (1 - likeliest) * rest
        return inferred
