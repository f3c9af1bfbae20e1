"""The posterior that `auto` leans on most."""

from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from unbubble.algorithms.inference.base import AttributeModel, Estimate, Labels, Solver
from unbubble.algorithms.inference.methods.posterior import posterior
from unbubble.algorithms.inference.methods.solvers import Operator
from unbubble.algorithms.inference.methods.walks import hop, inverse, within
from unbubble.graph import Graph
from unbubble.graph.adjacency import Adjacency, row
from unbubble.runtime.kernels import kernel

_FEW_FRIENDS = 10
_LITTLE_OVERLAP = 0.2
_PROBES = 32
_PROBE_ROUNDS = 3
_POWER_STEPS = 3


@dataclass
class SpectralPosterior(AttributeModel):
    """A Gaussian posterior whose covariance also learns from how undeclared people are linked.

    W_uv = 1 / (0.2 + the cosine between the friends of u and of v), scaled to a mean of 1: a tie
    inside a close circle mostly repeats what the circle's other ties say. With S its row sums,
    X = (S + 10)^-1/2 W (S + 10)^-1/4, and G = X X^T is a two-hop similarity.

    The covariance is G^2, which damps the small eigenvalues that are mostly chance, with two
    changes. The largest `flattened` eigenvalues are cut down to the last of them, or the coarsest
    communities would drown every other pattern. And a person's standard deviation is scaled to be
    in proportion to d / (d + 10), since few friends say little.

    Cost: four passes over the edges for each step and class. Preparing takes about 400 passes and
    a count of triangles.
    """

    noise: float = 0.7
    flattened: int = 16
    takes_numbers = True

    def prepare(self, graph: Graph) -> Solver:
        rng, similarity = np.random.default_rng(self.seed), _similarity(graph)
        with threadpool_limits(1):
            flatten = _flattening(similarity, graph.n, min(self.flattened, graph.n // 16), rng)
            # For random signs s, the mean of (F s)^2 is the squared length of each row of F.
            variance = np.zeros(graph.n)
            for _ in range(_PROBE_ROUNDS):
                signs = rng.choice([-1.0, 1.0], (graph.n, _PROBES))
                variance += np.square(flatten(similarity(signs))).mean(axis=1) / _PROBE_ROUNDS
        wanted = np.square(graph.degrees / (graph.degrees + _FEW_FRIENDS))
        scale = np.sqrt(wanted * inverse(wanted.mean() * variance))[:, None]

        def covariance(x: np.ndarray) -> np.ndarray:
            return scale * flatten(similarity(similarity(flatten(scale * x))))

        def solve(labels: Labels) -> Estimate:
            with threadpool_limits(1):
                return posterior(covariance, self.noise, labels, within(graph, labels.known, 4))

        return solve


def _similarity(graph: Graph) -> Operator:
    weights = 1 / (_LITTLE_OVERLAP + overlaps(graph.neighbors))
    weights *= len(weights) / max(weights.sum(dtype=float), 1)
    ends = (hop(graph, np.ones((graph.n, 1)), None, weights)[:, 0] + _FEW_FRIENDS) ** -0.5
    return lambda x: hop(graph, hop(graph, ends[:, None] * x, ends, weights), ends, weights)


def _flattening(matrix: Operator, n: int, rank: int, rng: np.random.Generator) -> Operator:
    """Return C such that C `matrix` has its top eigenvalues level, found by subspace iteration."""
    if not rank:
        return lambda x: x
    basis = rng.standard_normal((n, rank + 8))
    for _ in range(_POWER_STEPS):
        basis = np.linalg.qr(matrix(basis)).Q
    values, rotation = np.linalg.eigh(basis.T @ matrix(basis))
    values, vectors = values[-rank:], basis @ rotation[:, -rank:]
    # On a graph of low rank the last eigenvalue is 0, and levelling to it would erase the rest.
    level = max(values[0], values[-1] / 100)
    excess = np.maximum(values - level, 0) * inverse(values)
    return lambda x: x - vectors @ (excess[:, None] * (vectors.T @ x))


@kernel
def overlaps(adjacency: Adjacency) -> np.ndarray:
    """Return, for each entry (u, v) of the rows, the cosine between the friends of u and of v."""
    indptr, indices = adjacency
    cosines = np.empty(len(indices), np.float32)
    friend_of = np.full(len(indptr) - 1, -1, np.int32)
    for u in range(len(friend_of)):
        ours = row(adjacency, u)
        for v in ours:
            friend_of[v] = u
        for place, v in enumerate(ours):
            theirs = row(adjacency, v)
            # Only the shorter row is read, so a hub costs no more than its edges.
            if (len(theirs), v) < (len(ours), u):
                shared = 0
                for w in theirs:
                    shared += friend_of[w] == u
                cosine = shared / np.sqrt(len(ours) * len(theirs))
                cosines[indptr[u] + place] = cosine
                cosines[indptr[v] + np.searchsorted(theirs, u)] = cosine
    return cosines
