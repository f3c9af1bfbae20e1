"""How strongly links follow an attribute: modularity Q for groups, assortativity r for numbers.

    Q = s - sum(a_g * b_g)   s: share of links inside a group; a_g, b_g: the shares of sources
                             and of targets in group g (equal unless the graph is directed)
    r = the correlation of the two ends' values

Where pairs must stay inside partitions, chance is taken inside each: a person's group, or number,
counts by how it differs from their partition's mix, and links between partitions do not count.

Only links whose two ends are known count. Where an attribute carries inferred probabilities,
"inside a group" is the dot product of the two ends' probabilities. Both measures keep running
totals, so the exact effect of one more link costs O(1). Equation 3 of Masrour et al. (2020) is not
that effect, and is not used.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from unbubble.graph import NO_EDGES, Edges, Graph
from unbubble.graph.attribute import Attribute
from unbubble.graph.tables import tally

EVIDENCE_ERRORS = 3.0
"""How many standard errors from 0 a value must be, before it is divided by or acted on."""

_CHUNK_CELLS = 1 << 20
_NUMERIC_COST_LIMIT = 2.0


def modred(reference: float, predicted: float) -> float:
    """Return the share of segregation removed; NaN when there was none to remove.

    >>> modred(0.5, 0.25), modred(-0.5, -0.75)
    (0.5, 0.5)
    """
    return (reference - predicted) / abs(reference) if abs(reference) > 1e-15 else math.nan


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Excerpt(Attribute):
    """An attribute of a few people, which is measured as it is in the graph that they are from."""

    cuts: np.ndarray
    totals: np.ndarray
    declared_totals: np.ndarray

    def quartiles(self) -> np.ndarray:
        return self.cuts


class Segregation(ABC):
    """The totals of one set of links."""

    directed: bool
    known: np.ndarray
    links: float
    """How many links count."""
    value: float
    """Q or r; NaN when it is not defined."""
    totals: np.ndarray
    """All that `cost` and `after` need of the links. Given these, no pair is read."""

    @abstractmethod
    def _after(self, sources: np.ndarray, targets: np.ndarray, sign: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def _cost(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray: ...

    def _chance_variance(self) -> float:
        """Return the variance of one link's cost, if its ends were drawn apart from each other."""
        return 1.0

    @property
    def z(self) -> float:
        """The value in standard errors of links that ignore the attribute; 0 if not defined."""
        if math.isnan(self.value):
            return 0.0
        # A link and its return are one piece of evidence.
        variance = self._chance_variance() * (2 if self.directed else 1) / self.links
        return self.value / math.sqrt(variance) if variance > 1e-24 else 0.0

    @property
    def differs_from_chance(self) -> bool:
        return abs(self.z) >= EVIDENCE_ERRORS

    def modred(self, after: float) -> float:
        """Return the share of this value that `after` removes; NaN if it cannot be told from 0."""
        return modred(self.value, after) if self.differs_from_chance else math.nan

    def after(
        self, sources: np.ndarray, targets: np.ndarray, sign: np.ndarray | int = 1
    ) -> np.ndarray:
        """Return the exact value with each pair alone added (or removed, where sign is -1).

        It reads declared values, and is NaN unless both ends have one.
        """
        with np.errstate(divide="ignore", invalid="ignore"):
            values = self._after(sources, targets, np.asarray(sign, np.float64))
        return np.where(self.known[sources] & self.known[targets], values, np.nan)

    def modred_of_each(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Return the modred of adding each pair alone."""
        per_unit, each = modred(self.value, self.value - 1), np.empty(len(sources))
        for at in range(0, len(each), _CHUNK_CELLS):
            part = slice(at, at + _CHUNK_CELLS)
            each[part] = (self.value - self.after(sources[part], targets[part])) * per_unit
        return each

    def cost(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Return each pair's first-order effect times the number of links; 0 if an end is unknown.

        The two arrays may be of any shapes that broadcast.
        """
        if math.isnan(self.value):
            return np.zeros(np.broadcast_shapes(sources.shape, targets.shape))
        return np.where(self.known[sources] & self.known[targets], self._cost(sources, targets), 0)

    def error(self, pairs: Edges, *, clustered: bool = True) -> float:
        """Return the value's standard error, given the links that were totalled.

        People have tastes, so unless told otherwise, links that share a person vary together.
        """
        # A link's cost is also its influence on the value.
        influence, n = self.cost(pairs.sources, pairs.targets), len(self.known)
        variance = np.square(influence).sum()
        if clustered:
            by_person = sum(np.bincount(end, influence, n) for end in pairs[:2])
            variance = max(np.square(by_person).sum() - variance, variance)
        return math.sqrt(variance) / self.links if self.links else math.nan


class Modularity(Segregation):
    def __init__(
        self,
        attribute: Attribute,
        pairs: Edges,
        weights: np.ndarray,
        directed: bool,
        totals: np.ndarray | None = None,
    ):
        self.directed, self.codes = directed, attribute.codes
        self.known = attribute.placed
        self.chances = None if attribute.inferred is None else np.nan_to_num(attribute.inferred)
        if totals is None:
            parts = (slice(at, at + _CHUNK_CELLS) for at in range(0, pairs.size, _CHUNK_CELLS))
            inside = sum((self.same(*pairs.take(p)[:2]) * weights[p]).sum() for p in parts)
            ends = (tally(end, len(self.codes), weights) for end in pairs[:2])
            groups = len(attribute.groups)
            totals = np.hstack([weights.sum(), inside, *(self._by_group(x, groups) for x in ends)])
        self.totals, self.links, self.inside = totals, float(totals[0]), float(totals[1])
        self.out, self.into = np.split(totals[2:], 2)
        if not directed:
            self.out = self.into = (self.out + self.into) / 2
        self.expected = float((self.out * self.into).sum())
        m = self.links
        self.value = self.inside / m - self.expected / m**2 if m else math.nan
        self._out_share, self._in_share = (
            self._by_person(totals / max(m, 1e-300)) for totals in (self.out, self.into)
        )

    def same(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Return the chance that the two ends share a group."""
        if self.chances is None:
            return self.codes[sources] == self.codes[targets]
        first, second = (end.ravel() for end in np.broadcast_arrays(sources, targets))
        same, size = np.empty(len(first)), max(1, _CHUNK_CELLS // self.chances.shape[1])
        for at in range(0, len(first), size):
            ends = (self.chances[end[at : at + size]] for end in (first, second))
            same[at : at + size] = np.einsum("ij,ij->i", *ends)
        return same.reshape(np.broadcast_shapes(sources.shape, targets.shape))

    def _chance_variance(self) -> float:
        a, b = self.out / self.links, self.into / self.links
        return float(a @ b + (a @ b) ** 2 - (a * b) @ (a + b))

    def _by_group(self, amounts: np.ndarray, groups: int) -> np.ndarray:
        if self.chances is None:
            return np.bincount(self.codes + 1, amounts, groups + 1)[1:]
        return np.einsum("i,ig->g", amounts, self.chances)

    def _by_person(self, shares: np.ndarray) -> np.ndarray:
        if self.chances is None:
            return np.append(shares, 0)[self.codes]
        return np.einsum("ig,g->i", self.chances, shares)

    def _after(self, sources: np.ndarray, targets: np.ndarray, sign: np.ndarray) -> np.ndarray:
        same, m = self.same(sources, targets), self.links + sign
        cross = self.links * (self._in_share[sources] + self._out_share[targets])
        square = same if self.directed else (self._own_squares(sources, targets) + same) / 2
        return (self.inside + sign * same) / m - (self.expected + sign * cross + square) / m**2

    def _own_squares(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray | float:
        return 1

    def _cost(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        offset = self.expected / self.links**2 - self.value - self._in_share[sources]
        return self.same(sources, targets) - self._out_share[targets] + offset


class PartitionedModularity(Modularity):
    """The same sums, with each partition's shares taken off its people's group indicators."""

    def __init__(
        self,
        attribute: Attribute,
        pairs: Edges,
        weights: np.ndarray,
        directed: bool,
        totals: np.ndarray | None = None,
    ):
        assert attribute.partitions is not None
        self.partition, self.means = partition, means = attribute.partitions
        if attribute.inferred is None:
            overlap = means[partition, attribute.codes]
        else:
            overlap = np.einsum("ig,ig->i", np.nan_to_num(attribute.inferred), means[partition])
        self._offset = overlap - np.square(means).sum(axis=1)[partition] / 2
        self._sizes = np.bincount(partition[pairs.sources], weights, len(means))
        super().__init__(attribute, pairs, weights, directed, totals)

    def same(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return super().same(sources, targets) - self._offset[sources] - self._offset[targets]

    def _chance_variance(self) -> float:
        squares, cubes = ((self.means**power).sum(axis=1) for power in (2, 3))
        return float((squares + squares**2 - 2 * cubes) @ self._sizes / self.links)

    def _by_group(self, amounts: np.ndarray, groups: int) -> np.ndarray:
        by_partition = np.bincount(self.partition, amounts, len(self.means))
        return super()._by_group(amounts, groups) - by_partition @ self.means

    def _by_person(self, shares: np.ndarray) -> np.ndarray:
        return super()._by_person(shares) - (self.means @ shares)[self.partition]

    def _own_squares(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray | float:
        return 1 - self._offset[sources] - self._offset[targets]


class Assortativity(Segregation):
    def __init__(
        self,
        attribute: Attribute,
        pairs: Edges,
        weights: np.ndarray,
        directed: bool,
        totals: np.ndarray | None = None,
    ):
        self.directed, self.known = directed, attribute.placed
        numbers = attribute.numbers if attribute.inferred is None else attribute.inferred
        assert numbers is not None
        # Centred first, or large values such as years would cancel in the variance.
        mean = numbers[self.known].mean() if self.known.any() else 0.0
        middle = mean = mean if totals is None else totals[0]
        if attribute.partitions:
            middle = attribute.partitions.means[attribute.partitions.codes, 0]
        self.numbers = np.nan_to_num(numbers - middle).astype(np.float64)
        if totals is None:
            sums = ((term * weights).sum() for term in self._terms(*pairs[:2]))
            totals = np.array([mean, weights.sum(), *sums])
        self.totals, self.links, self.sums = totals, float(totals[1]), list(totals[2:])
        with np.errstate(divide="ignore", invalid="ignore"):
            self.value = float(_correlation(*(total / self.links for total in self.sums)))

    def _terms(self, sources: np.ndarray, targets: np.ndarray) -> list[np.ndarray]:
        x, y = self.numbers[sources], self.numbers[targets]
        if self.directed:
            return [x, y, x * x, y * y, x * y]
        mean, square = (x + y) / 2, (x * x + y * y) / 2
        return [mean, mean, square, square, x * y]

    def _after(self, sources: np.ndarray, targets: np.ndarray, sign: np.ndarray) -> np.ndarray:
        terms = zip(self.sums, self._terms(sources, targets), strict=True)
        return _correlation(*((total + sign * term) / (self.links + sign) for total, term in terms))

    def _cost(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        x, y, xx, yy, _ = (total / self.links for total in self.sums)
        zu = (self.numbers[sources] - x) / math.sqrt(xx - x * x)
        zv = (self.numbers[targets] - y) / math.sqrt(yy - y * y)
        effect = zu * zv - self.value * (zu * zu + zv * zv) / 2
        return np.clip(effect, -_NUMERIC_COST_LIMIT, _NUMERIC_COST_LIMIT)


def _correlation(*moments: np.ndarray) -> np.ndarray:
    x, y, xx, yy, xy = moments
    spread = (xx - x * x) * (yy - y * y)
    return np.where(spread > 1e-12 * xx * yy, (xy - x * y) / np.sqrt(spread), np.nan)


def segregation(
    attribute: Attribute, pairs: Edges, *, directed: bool, weights: np.ndarray | None = None
) -> Segregation:
    """Total up some links, each counted once or by `weights`. Edge weights play no part."""
    placed = attribute.placed
    counted = placed[pairs.sources] & placed[pairs.targets]
    if attribute.partitions:
        partition = attribute.partitions.codes
        counted &= partition[pairs.sources] == partition[pairs.targets]
    weights = counted if weights is None else counted * weights
    return _kind(attribute)(attribute, pairs, weights, directed)


def _kind(attribute: Attribute) -> type[Modularity | Assortativity]:
    if attribute.numeric:
        return Assortativity
    return PartitionedModularity if attribute.partitions else Modularity


def segregation_of(graph: Graph, attribute: Attribute) -> Segregation:
    """Total up a graph's own edges, or take the whole graph's totals from an excerpt.

    >>> groups = Attribute.from_values("team", ["a", "a", "b", "b"])
    >>> graph = Graph.build([0, 1, 2, 3], Edges(np.array([0, 2]), np.array([1, 3])))
    >>> segregation_of(graph, groups).value
    0.5
    """
    if isinstance(attribute, Excerpt):
        totals = attribute.declared_totals if attribute.inferred is None else attribute.totals
        return _kind(attribute)(attribute, NO_EDGES, np.empty(0), graph.directed, totals)
    return segregation(attribute, graph.edges, directed=graph.directed)
