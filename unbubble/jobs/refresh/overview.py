"""All that a refresh must know of the whole graph. A run works it out, and stores it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from pydantic import TypeAdapter

from unbubble.algorithms.arrays import StoredArray
from unbubble.algorithms.lists.calibration import Calibration
from unbubble.algorithms.model import Model
from unbubble.algorithms.predictors.affinity.base import popularity
from unbubble.algorithms.predictors.learned.nearest import typical_degree
from unbubble.algorithms.predictors.neighborhood import ResourceAllocation
from unbubble.graph import Graph, Whole
from unbubble.graph.activity import highest_first
from unbubble.graph.attribute.values import spelling
from unbubble.jobs.refresh.attributes import Distribution
from unbubble.jobs.suggest.suggestions import Suggestions
from unbubble.settings import Settings

MOST_POPULAR = 200
# The most popular reach the cap first, and newcomers use up the room of the next in a day.
_WITH_ROOM, _PEERS, _MOST_KEYS = 5_000, 24, 200_000
_SAMPLED_PAIRS, _EXAMPLES = 100_000, 3


@dataclass(frozen=True, eq=False, repr=False)
class Overview:
    whole: Whole
    timed: bool
    listed: list[str]
    """The properties that hold lists."""
    partitions: dict[str, int]
    attributes: list[Distribution]
    popular: dict[int, list[int | str]]
    """For each partition: its most popular people, then the next who have room under the cap."""
    peers: dict[str, dict[str, list[int | str]]]
    """For each property, and each partition and value: the most popular who have it."""
    fair_scores: StoredArray
    """The mean at each rank, which is stored where true fair scores would give inferences away."""
    stand_in: Calibration | None
    """Of resource allocation, where the model's own predictor needs the whole graph."""
    examples: list[int | str]
    """A few people with a list, on whom a scheduler can rehearse."""

    @classmethod
    def of(cls, suggestions: Suggestions, model: Model, settings: Settings) -> Self:
        graph, shown = suggestions.graph, suggestions.graph.allowed.shown
        order = highest_first(popularity(graph))
        order = order[shown[order] >= 0]
        share = _MOST_KEYS // max(len(graph.partition_names), 1)
        popular = dict(_leading(graph, order, shown, max(min(MOST_POPULAR, share), settings.top_k)))
        if cap := model.reranker.cap:
            exposure = np.bincount(suggestions.pairs.targets, minlength=graph.n)
            most = max(min(_WITH_ROOM, share), 2 * settings.top_k)
            for partition, keys in _leading(graph, order[exposure[order] < cap], shown, most):
                popular[partition] = list(dict.fromkeys(popular[partition] + keys))
        ranks, fair = suggestions.columns["rank"] - 1, suggestions.columns["fair_score"]
        sums, counts = (np.bincount(ranks, weights, settings.top_k) for weights in (fair, None))
        return cls(
            Whole(graph.n, typical_degree(graph)),
            graph.events is not None,
            [name for name in settings.properties if name in graph.memberships],
            {name: at for at, name in enumerate(graph.partition_names)},
            [Distribution.of(graph, attribute, settings) for attribute in graph.protected],
            popular,
            _peers(graph, order),
            sums / np.maximum(counts, 1),
            _stand_in(suggestions, model) if model.predictor.costly else None,
            graph.keys[suggestions.pairs.sources[:: len(suggestions) // _EXAMPLES + 1]].tolist(),
        )

    @classmethod
    def from_json(cls, text: bytes) -> Self:
        return TypeAdapter(cls).validate_json(text)

    def to_json(self) -> bytes:
        return TypeAdapter(type(self)).dump_json(self)

    def partition(self, name: str) -> int | None:
        """Return a partition's number, or None if it is newer than the run."""
        return self.partitions.get(name) if self.partitions else 0

    def peers_of(self, partition: int, name: str, value: object) -> list[int | str]:
        return self.peers.get(name, {}).get(_tag(partition, value), [])

    def as_seen(self, graph: Graph, settings: Settings) -> Graph:
        """Return a neighbourhood with other people's values under randomised response."""
        partition = self.partition(*graph.partition_names)
        protected, donors = list(graph.protected), {}
        for at, whole in enumerate(self.attributes):
            if whole.name not in settings.public:
                protected[at] = whole.as_seen(graph, protected[at], partition)
                donors[whole.name] = whole.donors(graph, protected[at], partition)
        return replace(graph, protected=tuple(protected), donors=donors)

    def local_model(self, model: Model) -> Model:
        if self.stand_in is None:
            return model
        return replace(model, predictor=ResourceAllocation(), calibration=self.stand_in)


def _leading(
    graph: Graph, order: np.ndarray, codes: np.ndarray, most: int
) -> Iterator[tuple[int, list[int | str]]]:
    """Yield each code with the keys of the first who have it, from the commonest code down."""
    people = order[np.argsort(codes[order], kind="stable")]
    found, starts, sizes = np.unique(codes[people], return_index=True, return_counts=True)
    for at in highest_first(sizes):
        yield int(found[at]), graph.keys[people[starts[at] :][: min(sizes[at], most)]].tolist()


def _peers(graph: Graph, order: np.ndarray) -> dict[str, dict[str, list[int | str]]]:
    peers = {}
    for attribute in (a for a in graph.properties if not a.numeric):
        codes = graph.allowed.shown.astype(np.int64) << 32 | attribute.codes
        found = _leading(graph, order[attribute.known[order]], codes, _PEERS)
        peers[attribute.name] = {
            _tag(code >> 32, attribute.groups[code & 0xFFFFFFFF]): keys
            for _, (code, keys) in zip(range(_MOST_KEYS // _PEERS), found, strict=False)
        }
    return peers


def _tag(partition: int, value: object) -> str:
    return f"{partition} {spelling(value)}"


def _stand_in(suggestions: Suggestions, model: Model) -> Calibration:
    """Spread the chances of the model over the scores that resource allocation gives its lists."""
    pairs = suggestions.pairs.take(slice(None, None, len(suggestions) // _SAMPLED_PAIRS + 1))
    raw = ResourceAllocation().fit(suggestions.graph).pairs(pairs.sources, pairs.targets)
    chances = model.calibration.chance
    knots = np.quantile(np.append(raw[raw > 0], 1), np.arange(1, len(chances)) / len(chances))
    knots, first = np.unique(np.append(0, knots), return_index=True)
    return Calibration(knots, chances[first])
