"""The one graph type: people in key order, their links as CSR arrays, and their attributes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import blake2b
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from unbubble.errors import UnbubbleError, near_match
from unbubble.graph.adjacency import Adjacency
from unbubble.graph.attribute import Attribute
from unbubble.graph.edges import NO_EDGES, Edges
from unbubble.graph.locality import locality_order
from unbubble.graph.rules import Allowed, Rules

if TYPE_CHECKING:
    from scipy.sparse import csr_array

__all__ = ["NO_EDGES", "Edges", "Graph"]

MAX_PEOPLE = 500_000_000


class Whole(NamedTuple):
    """What predictors must know of the graph that one person's neighbourhood was cut from."""

    people: int
    typical_degree: float


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """A simple graph. People are numbered in key order, so that row order never shows."""

    keys: np.ndarray
    """int64 when every key is an integer, else objects: integers first, then strings."""
    edges: Edges
    """Sorted and distinct. Unless the graph is directed, source < target."""
    directed: bool = False
    protected: tuple[Attribute, ...] = ()
    properties: tuple[Attribute, ...] = ()
    """Attributes that are not protected, and that models may use."""
    excluded: Edges = field(default=NO_EDGES)
    """Pairs never to suggest, either way."""
    secret: str | None = None
    """What fixes randomised response. With None, it is derived from the protected values."""
    donors: Mapping[str, np.ndarray] = field(default_factory=dict)
    """For each attribute under randomised response, whose value each candidate is seen to have."""
    events: Edges | None = None
    """Where links have times, every row by time: repeats too, each the way it was made."""
    prompted: Edges = field(default=NO_EDGES)
    """The links that a suggestion caused, sorted as `edges` are. Nothing is graded on them."""
    rules: Rules = Rules()  # noqa: RUF009
    partition_names: tuple[str, ...] = ()
    """For each partition, a text made of its values, which holds from one read to the next."""
    whole: Whole | None = None
    """Set in a neighbourhood, where only pairs that the rules allow can be scored."""
    signals: Mapping[str, Edges] = field(default_factory=dict)
    """For each type, rows between people that are evidence and no links, such as messages."""
    memberships: Mapping[str, Edges] = field(default_factory=dict)
    """For each type, rows from a person to something shared, which is numbered from 0."""
    discounts: Edges = field(default=NO_EDGES)
    """Pairs that were seen and not taken, sorted. Each weight multiplies the pair's fair score."""
    control: np.ndarray | None = None
    """Who gets a list with fairness off, in an experiment."""
    holdout: np.ndarray | None = None
    """Who is to get no list, in an experiment. It takes effect in `serving`."""
    notes: tuple[str, ...] = ()
    """What the reader found, in aggregate, for the run's summary."""
    left_out: Mapping[tuple[str, str], int] = field(default_factory=dict)
    """For each rule, as (setting, property), how many people it left out. For `within`, those who
    do not hold the commonest value."""

    @classmethod
    def build(
        cls,
        keys: Sequence[int | str] | np.ndarray,
        edges: Edges,
        *,
        directed: bool = False,
        protected: Sequence[Attribute] = (),
        properties: Sequence[Attribute] = (),
        excluded: Edges = NO_EDGES,
        prompted: Edges = NO_EDGES,
        rules: Rules = Rules(),  # noqa: B008
        signals: Mapping[str, Edges] = {},
        memberships: Mapping[str, Edges] = {},
        notes: Sequence[str] = (),
    ) -> Self:
        """Validate and normalise. Edges and attributes refer to positions in `keys`.

        >>> graph = Graph.build(["b", "a"], Edges(np.array([0, 1, 1]), np.array([1, 0, 1])))
        >>> graph.keys.tolist(), graph.edges.size
        (['a', 'b'], 1)
        """
        ordered, order = _in_key_order(keys)
        position = np.empty(len(order), np.int32)
        position[order] = np.arange(len(order), dtype=np.int32)
        if edges.weights is not None and (np.isinf(edges.weights) | (edges.weights < 0)).any():
            raise UnbubbleError(
                "Some edge weights are negative or infinite. Use weights from 0 up, or none."
            )

        def renumbered(pairs: Edges) -> Edges:
            return pairs._replace(sources=position[pairs.sources], targets=position[pairs.targets])

        def evidence(rows: Edges) -> Edges:
            return rows if rows.times is None else rows.by_time()

        graph = cls(
            ordered,
            NO_EDGES,
            directed,
            properties=tuple(attribute.take(order) for attribute in properties),
            excluded=renumbered(excluded).simple(directed=False),
            prompted=renumbered(prompted).simple(directed=directed),
            rules=rules.take(order),
            signals={kind: evidence(renumbered(signals[kind])) for kind in sorted(signals)},
            memberships={
                kind: evidence(rows._replace(sources=position[rows.sources]))
                for kind, rows in sorted(memberships.items())
            },
            notes=tuple(notes),
        ).with_edges(renumbered(edges))
        return graph.protecting([attribute.take(order) for attribute in protected])

    def protecting(self, attributes: Sequence[Attribute]) -> Self:
        """Return the graph with these protected attributes, each with its partitions' own mix."""
        if (partition := self.rules.partition) is not None:
            attributes = [a.within(partition, *self.edges[:2]) for a in attributes]
        return replace(self, protected=tuple(attributes))

    @property
    def n(self) -> int:
        return len(self.keys)

    @property
    def population(self) -> int:
        return self.whole.people if self.whole else self.n

    @property
    def ends_of_a_link(self) -> int:
        """In how many people's lists one link can be found."""
        return 1 if self.directed else 2

    @cached_property
    def neighbors(self) -> Adjacency:
        """Everyone linked to a person, whichever way the link points."""
        edges = self.edges.simple(directed=False) if self.directed else self.edges
        return edges.rows(self.n, directed=False)

    @cached_property
    def degrees(self) -> np.ndarray:
        return np.diff(self.neighbors.indptr).astype(np.int32)

    @cached_property
    def outgoing(self) -> Adjacency:
        """Everyone a person links to: all their neighbours, unless the graph is directed."""
        return self.edges.rows(self.n, directed=True) if self.directed else self.neighbors

    @cached_property
    def blocked(self) -> Adjacency:
        """Everyone who must not be suggested to a person: already linked, or excluded."""
        if not self.excluded.size:
            return self.outgoing
        pairs = self.edges.joined(self.excluded).joined(self.excluded.reversed())
        return pairs.simple(directed=self.directed).rows(self.n, directed=self.directed)

    @cached_property
    def allowed(self) -> Allowed:
        return Allowed.of(self.rules, self.blocked)

    @cached_property
    def locality_order(self) -> np.ndarray:
        """Everyone, in an order that keeps friends close, so that work finds warm caches."""
        return locality_order(self.neighbors)

    @cached_property
    def key_hashes(self) -> np.ndarray:
        """A uint64 for each person that stays the same as other people come and go."""
        if self.keys.dtype != object:
            return self.keys.view(np.uint64)
        digests = (blake2b(repr(key).encode(), digest_size=8).digest() for key in self.keys)
        return np.frombuffer(b"".join(digests), "<u8").copy()

    def matrix(self, dtype: type = np.float64) -> "csr_array":
        """Return the symmetric 0/1 adjacency matrix."""
        from scipy.sparse import csr_array

        indptr, indices = self.neighbors
        # scipy would otherwise widen the indices to match.
        indptr = indptr.astype(np.int32) if len(indices) < 2**31 else indptr
        return csr_array((np.ones(len(indices), dtype), indices, indptr), shape=(self.n, self.n))

    def with_edges(self, rows: Edges) -> Self:
        """Return the same people with other links, given as rows that may repeat."""
        events = None if rows.times is None else rows.take(rows.sources != rows.targets).by_time()
        return replace(self, edges=rows.simple(directed=self.directed), events=events)

    def serving(self) -> Self:
        """Return the graph that real lists are made on, in which the holdout are no recipients."""
        if self.holdout is None:
            return self
        recipients = ~self.holdout & (
            True if self.rules.recipients is None else self.rules.recipients
        )
        return replace(self, rules=self.rules._replace(recipients=recipients))

    def without(self, hidden: np.ndarray) -> Self:
        """Return the graph without the edges that a mask marks, nor any of their events."""
        if (events := self.events) is not None:
            gone = self.edges.take(hidden).rows(self.n, directed=self.directed)
            events = events.take(~gone.contains(*events[:2]))
        return replace(self, edges=self.edges.take(~hidden), events=events)

    def before(self, moment: float) -> Self:
        """Return the graph as it was just before a time."""
        assert self.events is not None and self.events.times is not None
        events = self.events.take(slice(np.count_nonzero(~(self.events.times >= moment))))
        # A link's weight is the top one so far.
        weighed = events.weights is not None
        return replace(
            self,
            edges=events.simple(directed=self.directed) if weighed else self.edges.before(moment),
            events=events,
            signals={kind: rows.before(moment) for kind, rows in self.signals.items()},
            memberships={kind: rows.before(moment) for kind, rows in self.memberships.items()},
        )

    def seen_as(self, attribute: Attribute, candidates: np.ndarray) -> np.ndarray:
        """Return the people whose values may be read in place of these candidates' own."""
        donors = self.donors.get(attribute.name)
        return candidates if donors is None else donors[candidates]

    def attribute(self, name: str) -> Attribute:
        by_name = {attribute.name: attribute for attribute in self.protected + self.properties}
        if name not in by_name:
            raise UnbubbleError(f"The graph has no attribute {name!r}. {near_match(name, by_name)}")
        return by_name[name]


def _in_key_order(keys: Sequence[int | str] | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the keys sorted, and the order that sorts them."""
    if not 0 < len(keys) <= MAX_PEOPLE:
        raise UnbubbleError(
            f"The graph has {len(keys):,} people. Give it between 1 and {MAX_PEOPLE:,}."
        )
    if isinstance(keys, np.ndarray) and keys.dtype.kind == "i":
        column = keys.astype(np.int64)
    else:
        plain: list[Any] = [key.item() if isinstance(key, np.generic) else key for key in keys]
        kinds = set(map(type, plain))
        if odd := kinds - {int, str}:
            raise UnbubbleError(
                f"Some keys are of type {odd.pop().__name__}. Use strings or integers as keys."
            )
        fits = kinds == {int} and min(plain) >= -(2**63) and max(plain) < 2**63
        column = np.array(plain, np.int64 if fits else object)
    if column.dtype == object:
        ranks = [(isinstance(key, str), key) for key in column]
        order = np.array(sorted(range(len(ranks)), key=ranks.__getitem__))
    else:
        order = np.argsort(column)
    ordered = column[order]
    if repeated := ordered[1:][ordered[1:] == ordered[:-1]][:1].tolist():
        raise UnbubbleError(
            f"More than one person has the key {repeated[0]!r}. Merge them, or use a unique key."
        )
    return ordered, order
