"""Tell when a graph has moved too far from the one that a model was fitted to."""

from hashlib import sha256
from typing import Self

from pydantic import BaseModel

from unbubble.algorithms.holdout.feedback import link_hashes
from unbubble.algorithms.measures.segregation import segregation_of
from unbubble.graph import Graph
from unbubble.jobs.results.summary import Figure

MOST_CHANGE = 0.05
"""The share of the links, or of any count of people, that may come or go."""
_MOST_CHANGE_IN_Q, _NOISE_IN_Q = 0.1, 0.002
_SKETCH = 4096


class Profile(BaseModel):
    """What a fit depends on, in aggregate."""

    inputs: list[str]
    """The kinds of thing that the graph has. A model cannot read a graph with others."""
    counts: dict[str, int]
    q: list[Figure]
    sketch: list[float]
    """The lowest hashes of the links, by which two graphs' overlap is estimated."""

    @classmethod
    def of(cls, graph: Graph) -> Self:
        kinds = {"links": graph.edges, **graph.signals, **graph.memberships}
        inputs = [
            f"{kind} {part}"
            for kind, rows in kinds.items()
            for part, column in zip(("rows", "weights", "times"), rows[1:], strict=True)
            if column is not None and len(column)
        ]
        counts = {kind: rows.size for kind, rows in kinds.items()} | {"people": graph.n}
        for rule, mask in zip(("suggestable", "recipients"), graph.rules[1:], strict=True):
            counts[rule] = graph.n if mask is None else int(mask.sum())
        for attribute in (*graph.protected, *graph.properties):
            counts[f"values of {attribute.name}"] = int(attribute.known.sum())
        hashes = link_hashes(graph, graph.edges)
        lowest = hashes[hashes * len(hashes) < _SKETCH]
        return cls(
            inputs=inputs + [attribute.name for attribute in graph.properties],
            counts=counts,
            q=[segregation_of(graph, a.declared_only()).value for a in graph.protected],
            sketch=lowest.tolist(),
        )

    @property
    def digest(self) -> str:
        return sha256(self.model_dump_json().encode()).hexdigest()[:16]

    def has_drifted_from(self, then: Self) -> bool:
        if self.inputs != then.inputs or self.counts.keys() != then.counts.keys():
            return True
        counts = (abs(self.counts[name] - n) > MOST_CHANGE * n for name, n in then.counts.items())
        return any(counts) or any(map(_has_moved, then.q, self.q)) or self._turnover(then)

    def _turnover(self, then: Self) -> bool:
        """Links can come and go in equal numbers."""
        limit = _SKETCH / max(self.counts["links"], then.counts["links"], 1)
        now, before = ({x for x in one.sketch if x < limit} for one in (self, then))
        return len(now ^ before) > MOST_CHANGE * len(before)


def _has_moved(then: float | None, now: float | None) -> bool:
    if then is None or now is None:
        return then != now
    return abs(now - then) > max(_MOST_CHANGE_IN_Q * abs(then), _NOISE_IN_Q)
