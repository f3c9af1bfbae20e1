"""DeepWalk (Perozzi et al. 2014) with a logistic model on the Hadamard product of a pair.

This is the DW baseline of Masrour et al. (2020), at their settings. Departures: the skip-gram
uses negative sampling in place of a hierarchical softmax, it learns more slowly on a sparse graph,
and the logistic model sees a bounded sample of the examples. Threads share the vectors without
locks, so only one thread is repeatable. The cost is people * walks * length * window * dimensions.
"""

from dataclasses import dataclass

import numpy as np

from unbubble.algorithms.predictors.base import Examples, Scorer
from unbubble.algorithms.predictors.embedding.base import (
    EmbeddingScorer,
    Head,
    WalkPredictor,
    examples_from,
    first_rate,
    first_vectors,
)
from unbubble.algorithms.predictors.embedding.skipgram import SkipGram, learn
from unbubble.algorithms.predictors.embedding.walks import (
    Batch,
    batches,
    noise_table,
    walk,
    walk_starts,
)
from unbubble.graph import Graph
from unbubble.runtime.blocks import on_threads
from unbubble.runtime.progress import track

_BATCH, _ROUND = 32, 512
_MOST_EXAMPLES = 50_000


@dataclass(frozen=True)
class DeepWalk(WalkPredictor):
    def fit(self, graph: Graph, examples: Examples | None = None) -> Scorer:
        rng = np.random.default_rng(self.seed)
        vectors = self.embed(graph, rng)
        head = _logistic_head(vectors, examples_from(graph, examples, _MOST_EXAMPLES, rng))
        return EmbeddingScorer.of(graph, head, rng)

    def embed(self, graph: Graph, rng: np.random.Generator) -> np.ndarray:
        """Return a float32 vector for each person, which is zero if they have no links."""
        vectors = first_vectors(graph, self.dimensions, rng)
        model = SkipGram(vectors, np.zeros_like(vectors), noise_table(graph), self.window)
        neighbors, threads, rate = graph.neighbors, self.threads_for(graph), first_rate(graph)

        def work(share: list[Batch]) -> None:
            for batch in share:
                walks = walk(neighbors, batch, self.length)
                learn(model, walks, rate * (1 - batch.done), batch.salt)

        todo = list(batches(walk_starts(graph, self.walks * self.epochs, rng), _BATCH, rng))
        # Threads meet after each round, which moves the progress bar and lets Ctrl-C in.
        rounds = range(0, len(todo), _ROUND)
        for first in track(rounds, len(rounds)):
            shares = [todo[first + t : first + _ROUND : threads] for t in range(threads)]
            list(on_threads(work, shares))
        return vectors


def _logistic_head(vectors: np.ndarray, examples: Examples) -> Head:
    from sklearn.linear_model import LogisticRegression
    from threadpoolctl import threadpool_limits

    if len(np.unique(examples.labels)) < 2:
        # There is nothing to tell apart, so the plain dot product ranks.
        return Head.logistic(vectors, np.ones(vectors.shape[1]), 0.0)
    products = vectors[examples.sources] * vectors[examples.targets]
    # Short training leaves tiny vectors, whose weights the penalty would hold at zero.
    scale = products.std() or 1.0
    with threadpool_limits(1):
        model = LogisticRegression(C=0.01, max_iter=1000).fit(products / scale, examples.labels)
    return Head.logistic(vectors, model.coef_[0] / scale, model.intercept_[0])
