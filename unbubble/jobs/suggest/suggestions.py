"""Finished lists as a table, holding only what the settings allow to be stored."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from unbubble.algorithms.lists.pool import Lists
from unbubble.algorithms.lists.ranking import Ranked
from unbubble.algorithms.lists.standing import Standing
from unbubble.algorithms.measures.segregation import segregation_of
from unbubble.algorithms.predictors.affinity.memberships import Memberships
from unbubble.algorithms.predictors.neighborhood import CommonNeighbors
from unbubble.errors import UnbubbleError
from unbubble.graph import Edges, Graph
from unbubble.graph.tables import Coded, Table
from unbubble.settings import Settings

_FEW_LINKS = 2
_STARTER, _WIDER, _FOLLOWER = "Suggested to get you started", "In your wider network", "Follows you"
_MUTUAL, _COMMON = "mutual connection", "In common: "
CLAIMS = (_FOLLOWER, _COMMON)
"""How the reasons begin that can become untrue while `mutual` does not fall."""


@dataclass(frozen=True, eq=False, repr=False)
class Suggestions:
    """One row for each suggestion, by source and then by rank."""

    graph: Graph
    pairs: Edges
    columns: Table
    """The stored properties. NaN stands for a value that is absent or withheld."""
    plain: Edges
    """What would have been suggested with fairness off."""
    kept: np.ndarray
    """Whose list stands already, and need not be written."""

    @classmethod
    def of(cls, graph: Graph, ranked: Ranked, settings: Settings) -> Self:
        lists, padded = ranked.lists, ranked.padded
        filled, pairs = lists.filled, lists.pairs()
        about = described(graph, pairs, padded[filled], settings)
        sensitive = settings.store_sensitive
        plain = sensitive and not settings.secret
        withheld = np.broadcast_to(np.nan, pairs.size)
        ranks = filled.cumsum(axis=1, dtype=np.int16)[filled]
        # Anyone can work a score out from the graph, and read the penalty off a fair score.
        fair = _by_rank_alone(lists, ranks) if settings.secret else lists.fair_scores[filled]
        columns = {
            "rank": ranks,
            # Beside `rank`, the order before fairness gives each pair's groups away.
            "score": lists.scores[filled] if plain else withheld,
            "fair_score": fair if sensitive else withheld,
            "modred": withheld,
            "rank_before": ranked.places[filled] if plain else withheld,
        }
        return cls(graph, pairs, Table(columns | about.data), ranked.plain, np.zeros(graph.n, bool))

    def keeping(self, standing: Standing, kept: np.ndarray) -> Self:
        """Return the table with these people's lists as they are stored, in the columns read."""
        ours, theirs = kept[self.pairs.sources], kept[standing.pairs.sources]
        columns = self.columns.copy()
        for name in columns.keys() & standing.columns.keys():
            columns[name] = columns[name].copy()
            columns[name][ours] = standing.columns[name][theirs]
        columns["fallback"] = columns["reason"] == _STARTER
        return replace(self, columns=columns, kept=kept)

    def __len__(self) -> int:
        return self.pairs.size

    def of_person(self, key: int | str) -> list[dict[str, object]]:
        """Return one person's list, best first."""
        people = np.flatnonzero(self.graph.keys == key)
        if not len(people):
            raise UnbubbleError(f"Nobody has the key {key!r}. Check its spelling and its type.")
        rows = slice(*np.searchsorted(self.pairs.sources, [people[0], people[0] + 1]))
        table = self.table(rows)
        cells = zip(*(column.tolist() for column in table.values()), strict=True)
        return [dict(zip(table, row, strict=True)) for row in cells]

    def table(self, rows: slice = slice(None)) -> dict[str, np.ndarray]:
        """Return the columns, led by the keys of `source` and `target`."""
        return {name: column[rows] for name, column in self.compact().items()}

    def compact(self) -> dict[str, np.ndarray | Coded]:
        """Return the same columns without spelling out those that repeat their values."""
        keys, (sources, targets) = self.graph.keys, self.pairs[:2]
        return {"source": Coded(keys, sources), "target": Coded(keys, targets)} | self.columns.data


def described(
    graph: Graph, pairs: Edges, padded: np.ndarray | np.bool_, settings: Settings
) -> Table:
    """Return the columns that follow from the graph alone."""
    sources, targets = pairs[:2]
    mutual = CommonNeighbors().fit(graph).pairs(sources, targets).astype(np.int32)
    follower = graph.outgoing.contains(targets, sources) if graph.directed else False
    shared = _shared_type(graph, pairs, ~((mutual > 0) | follower))
    grounds = (mutual > 0) | follower | (shared >= 0)
    fallback = ~grounds & (padded | (graph.degrees[sources] <= _FEW_LINKS))
    reasons, codes = _reasons(graph, mutual, follower, shared, fallback)
    columns = Table(mutual=mutual, fallback=fallback, reason=reasons)
    for index, attribute in enumerate(graph.protected if settings.store_sensitive else ()):
        today = segregation_of(graph, attribute.declared_only())
        columns[modred_column(index, attribute.name)] = today.modred_of_each(sources, targets)
    return columns | {"reason_code": codes}


def modred_column(index: int, attribute: str) -> str:
    return f"modred_{attribute}" if index else "modred"


def _by_rank_alone(lists: Lists, ranks: np.ndarray) -> Coded:
    """Return, in every list, the mean fair score at each rank."""
    sums = lists.fair_scores.sum(axis=0, dtype=float, where=lists.filled)
    return Coded(np.append(np.nan, sums / len(lists.targets)), ranks)


def _shared_type(graph: Graph, pairs: Edges, asked: np.ndarray) -> np.ndarray:
    """Return the place of the type of membership in which each pair is most alike, or -1."""
    shared = np.full(pairs.size, -1, np.int16)
    if graph.memberships:
        ends = pairs.take(asked)[:2]
        alike = [Memberships.of(graph, x).strengths(*ends) for x in graph.memberships.values()]
        shared[asked] = np.where(np.any(alike, axis=0), np.argmax(alike, axis=0), -1)
    return shared


def _reasons(
    graph: Graph,
    mutual: np.ndarray,
    follower: np.ndarray | bool,
    shared: np.ndarray,
    fallback: np.ndarray,
) -> tuple[Coded, Coded]:
    """Word each suggestion from links and types of membership: never an attribute or a signal."""
    counts = range(1, mutual.max(initial=0) + 1)
    wordings = [
        *((f"{_COMMON}{name}", "in_common") for name in graph.memberships),
        (_FOLLOWER, "follows_you"),
        (_STARTER, "getting_started"),
        (_WIDER, "wider_network"),
        *((f"{n:,} {_MUTUAL}{'s' * (n > 1)}", "mutual_connections") for n in counts),
    ]
    first = len(graph.memberships)
    chosen = np.where(follower, first, np.where(fallback, first + 1, first + 2 + mutual))
    chosen = np.where(shared >= 0, shared, chosen)
    chosen = chosen.astype(np.min_scalar_type(len(wordings)))
    texts, codes = np.array(wordings, object).T
    return Coded(texts, chosen), Coded(codes, chosen)
