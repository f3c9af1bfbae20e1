"""What DeepWalk and FLIP share: their settings, their examples, and scoring from vectors.

A pair's score comes from a head on its two vectors. A person's candidates are the best, by that
same head, of a pool whose size does not depend on the graph's: the best friends of friends, the
people with similar vectors, the people whom the head likes whoever asks, and then the people
similar to the best of all those. Scores are exact, but a pair outside the pool is missed. On a
small graph the pool is everyone.
"""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np

from unbubble.algorithms.holdout.sampling import balanced
from unbubble.algorithms.lists.candidates import (
    NOBODY,
    Candidates,
    Quota,
    bar_ineligible,
    keep_candidates,
)
from unbubble.algorithms.predictors.base import Examples, LinkPredictor, Scorer
from unbubble.algorithms.predictors.embedding.forest import Forest, leaf
from unbubble.algorithms.predictors.neighborhood import ResourceAllocation
from unbubble.errors import UnbubbleError
from unbubble.graph import Graph
from unbubble.graph.adjacency import row
from unbubble.graph.rules import Allowed
from unbubble.runtime import blocks
from unbubble.runtime.kernels import kernel

LEAK = 0.2
"""The slope of a head's leaky ReLU below zero."""
_LEAST = {"dimensions": 1, "walks": 1, "length": 3, "window": 1, "epochs": 1, "threads": 1}
_PEOPLE_A_THREAD = 500
_SLOWEST, _FASTEST, _RATE_A_FRIEND = 0.005, 0.025, 0.0007
_FRIENDS_OF_FRIENDS, _LIKED, _JUDGES, _FAVOURITES = 200, 200, 16, 16


@dataclass(frozen=True)
class WalkPredictor(LinkPredictor):
    """A method that learns a vector for each person from random walks."""

    dimensions: int = 128
    walks: int = 10
    """How many start from each person, in each epoch."""
    length: int = 80
    window: int = 10
    epochs: int = 1
    threads: int | None = None
    """At most this many train. None means all cores, and 1 makes a fit repeatable."""
    costly: ClassVar[bool] = True

    def __post_init__(self) -> None:
        for name, least in _LEAST.items():
            if (value := getattr(self, name)) is not None and value < least:
                raise UnbubbleError(f"`{name}` is {value}. Set it to {least} or more.")

    def threads_for(self, graph: Graph) -> int:
        # On a small graph more threads would only fight over the same rows.
        return max(1, min(self.threads or blocks.threads(), graph.n // _PEOPLE_A_THREAD))


def first_vectors(graph: Graph, dimensions: int, rng: np.random.Generator) -> np.ndarray:
    """Return small random vectors to start from, and zeros for people whom no walk reaches."""
    vectors = (rng.random((graph.n, dimensions), np.float32) - 0.5) / dimensions
    vectors[graph.degrees == 0] = 0
    return vectors


def first_rate(graph: Graph) -> float:
    """Return word2vec's learning rate, or less on a sparse graph.

    Walks cross each edge of a sparse graph so often that the full rate learns the edges by heart,
    and then tells less about the links that are missing.
    """
    mean_degree = graph.degrees.sum() / max(np.count_nonzero(graph.degrees), 1)
    return float(np.clip(_RATE_A_FRIEND * mean_degree, _SLOWEST, _FASTEST))


def examples_from(
    graph: Graph, given: Examples | None, most: int, rng: np.random.Generator
) -> Examples:
    """Return at most `most` of the given examples, or else of the graph's edges and non-links."""
    if given is None or not len(given.labels):
        return balanced(
            graph, graph.edges.take(rng.permutation(graph.edges.size)[: most // 2]), rng
        )
    # Sorted first, so that the order in which they were given cannot show.
    rows = rng.permutation(np.lexsort(given))[:most]
    return Examples(given.sources[rows], given.targets[rows], given.labels[rows].astype(bool))


class Head(NamedTuple):
    """logit = bias + direct . p + out . leaky_relu(mix p + own[u] + own[v]), with p = x_u * x_v.

    All is float32. With no hidden units it is a logistic model on the Hadamard product.
    """

    vectors: np.ndarray
    bias: np.float32
    direct: np.ndarray
    mix: np.ndarray
    own: np.ndarray
    out: np.ndarray

    @classmethod
    def logistic(cls, vectors: np.ndarray, weights: np.ndarray, bias: float) -> Self:
        n, dimensions = vectors.shape
        mix, own, out = (np.empty(shape, np.float32) for shape in ((0, dimensions), (n, 0), 0))
        return cls(vectors, np.float32(bias), weights.astype(np.float32), mix, own, out)


@dataclass(eq=False)
class EmbeddingScorer(Scorer):
    graph: Graph
    head: Head
    friends: Scorer
    forest: Forest
    liked: np.ndarray
    """Everyone, by the mean score that a few random people give them, the best first."""

    @classmethod
    def of(cls, graph: Graph, head: Head, rng: np.random.Generator) -> Self:
        everyone, totals = np.arange(graph.n, dtype=np.int32), np.zeros(graph.n)
        for judge in rng.choice(everyone, _JUDGES):
            totals += _scores(head, np.full_like(everyone, judge), everyone)
        liked = everyone[np.argsort(-totals, kind="stable")]
        friends = ResourceAllocation().fit(graph)
        return cls(graph, head, friends, Forest.grow(head.vectors, rng), liked)

    def pairs(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        def work(rows: np.ndarray) -> tuple[np.ndarray]:
            return (_scores(self.head, sources[rows], targets[rows]),)

        return blocks.map_rows(work, np.arange(len(sources)), local=True)[0]

    def block(self, quota: Quota, people: np.ndarray) -> Candidates:
        near = self.friends.block(quota._replace(best=quota.best + _FRIENDS_OF_FRIENDS), people)
        kept = Candidates.empty(len(people), quota)
        sources = _Sources(near.targets, self.forest, self.liked, _LIKED + quota.width)
        _top_candidates(self.head, sources, self.graph.allowed, quota, people, kept)
        return kept


class _Sources(NamedTuple):
    friends_of_friends: np.ndarray
    forest: Forest
    liked: np.ndarray
    liked_count: int


@kernel(fastmath=True)
def _scores(head: Head, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    vectors, bias, direct, mix, own, out = head
    scores, product = np.empty(len(sources)), np.empty(len(direct), np.float32)
    for e in range(len(sources)):
        # One order for both ways round, since fastmath may round them differently.
        u, v, linear = min(sources[e], targets[e]), max(sources[e], targets[e]), np.float32(0)
        for d in range(len(product)):
            product[d] = vectors[u, d] * vectors[v, d]
            linear += direct[d] * product[d]
        logit = np.float64(linear) + bias
        for h in range(len(out)):
            unit = own[u, h] + own[v, h]
            for d in range(len(product)):
                unit += mix[h, d] * product[d]
            logit += out[h] * max(unit, np.float32(LEAK) * unit)
        # Ranks as the sigmoid does, but does not round to 0 or 1 and so make ties.
        scores[e] = 0.5 + 0.5 * logit / (2 + abs(logit))
    return scores


@kernel
def _top_candidates(
    head: Head,
    sources: _Sources,
    allowed: Allowed,
    quota: Quota,
    people: np.ndarray,
    kept: Candidates,
) -> None:
    seen_by = np.full(len(sources.liked), -1, np.int32)
    pool, forest, trees = np.empty_like(seen_by), sources.forest, len(sources.forest.orders)
    for i in range(len(people)):
        u = people[i]
        seen_by[u] = i
        for v in row(allowed.blocked, u):
            seen_by[v] = i
        # Enough of the liked to fill the row, however many of them are blocked.
        liked = sources.liked[: sources.liked_count + len(row(allowed.blocked, u)) + 1]
        size = _pour(liked, i, seen_by, pool, 0)
        size = _pour(sources.friends_of_friends[i], i, seen_by, pool, size)
        for tree in range(trees):
            size = _pour(leaf(forest, tree, u), i, seen_by, pool, size)
        first = _scores(head, np.full(size, u, np.int32), pool[:size])
        # The head's favourites need not resemble the person, but they do resemble each other.
        for place, at in enumerate(np.argsort(-first)[:_FAVOURITES]):
            size = _pour(leaf(forest, place % trees, pool[at]), i, seen_by, pool, size)
        more = _scores(head, np.full(size - len(first), u, np.int32), pool[len(first) : size])
        scores = np.concatenate((first, more))
        bar_ineligible(allowed, u, pool[:size], scores)
        keep_candidates(quota, u, pool[:size], scores, kept.targets[i], kept.scores[i])


@kernel
def _pour(people: np.ndarray, turn: int, seen_by: np.ndarray, pool: np.ndarray, size: int) -> int:
    for v in people:
        if v != NOBODY and seen_by[v] != turn:
            seen_by[v], pool[size] = turn, v
            size += 1
    return size
