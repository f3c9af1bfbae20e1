"""Skip-gram with negative sampling (Mikolov et al. 2013) over random walks.

For each centre v of a walk and each u at most a random 1..window steps from it, descend on

    -ln sigmoid(x_u . y_v) - sum over five noise samples w of ln sigmoid(-x_u . y_w)

Departure: a window shares its noise samples. Its six y rows then make one small matrix, and its
updates are three small matrix products that stay in the first-level cache. They are written out,
because a call to BLAS costs more than a product of this size. The cost is
walks * length * window * dimensions.
"""

from typing import NamedTuple

import numpy as np

from unbubble.algorithms.predictors.embedding.walks import NEGATIVES, below
from unbubble.graph.hashing import scramble
from unbubble.runtime.kernels import kernel
from unbubble.runtime.prefetch import prefetch

_OUTPUTS = 1 + NEGATIVES
_BOUND, _SLOTS_A_UNIT = np.float32(8), np.float32(64)
_SIGMOID = 1 / (1 + np.exp(_BOUND - np.arange(1025, dtype=np.float32) / _SLOTS_A_UNIT))


class SkipGram(NamedTuple):
    vectors: np.ndarray
    """x: float32 (people, dimensions)."""
    contexts: np.ndarray
    """y: the same shape."""
    noise: np.ndarray
    window: int


@kernel(fastmath=True)
def learn(model: SkipGram, walks: np.ndarray, rate: float, salt: np.uint64) -> None:
    """Take a step for each window of the walks."""
    vectors, contexts, noise, window = model
    salt, length, dimensions = scramble(salt), walks.shape[1], vectors.shape[1]
    outputs, rates = np.empty(_OUTPUTS, np.int64), np.empty(_OUTPUTS, np.float32)
    ys = np.empty((_OUTPUTS, dimensions), np.float32)
    xs = np.empty((2 * window, dimensions), np.float32)
    pulls = np.empty((2 * window, _OUTPUTS), np.float32)
    for i in range(len(walks)):
        for t in range(length):
            turn, centre = (i * length + t) * _OUTPUTS, walks[i, t]
            for k in range(_OUTPUTS):
                soon = noise[below(len(noise), salt, turn + _OUTPUTS + k)]
                soon = soon if k else walks[i, min(t + 1, length - 1)]
                prefetch(contexts, soon, soon + 1)
            soon = walks[i, min(t + window + 1, length - 1)]
            prefetch(vectors, soon, soon + 1)
            for k in range(_OUTPUTS):
                v = outputs[k] = noise[below(len(noise), salt, turn + k)] if k else centre
                rates[k] = 0 if k and v == centre else rate
                for d in range(dimensions):
                    ys[k, d] = contexts[v, d]
            reach, size = 1 + below(window, salt, turn), 0
            for s in range(max(t - reach, 0), min(t + reach + 1, length)):
                if s != t:
                    _move(vectors, walks[i, s], ys, rates, xs, pulls, size)
                    size += 1
            for k in range(_OUTPUTS):
                v = outputs[k]
                for j in range(size):
                    pull = pulls[j, k]
                    for d in range(dimensions):
                        contexts[v, d] += pull * xs[j, d]


@kernel(fastmath=True, inline="always")
def _move(
    vectors: np.ndarray,
    u: int,
    ys: np.ndarray,
    rates: np.ndarray,
    xs: np.ndarray,
    pulls: np.ndarray,
    j: int,
) -> None:
    """Update x_u against the six y rows, leaving its old value and their pulls on it in row j."""
    # Six named sums stay in registers, where an array of them would not.
    a = b = c = e = f = g = np.float32(0)
    for d in range(vectors.shape[1]):
        x = vectors[u, d]
        a, b, c = a + x * ys[0, d], b + x * ys[1, d], c + x * ys[2, d]
        e, f, g = e + x * ys[3, d], f + x * ys[4, d], g + x * ys[5, d]
    a, b, c = rates[0] * _sigmoid(-a), -rates[1] * _sigmoid(b), -rates[2] * _sigmoid(c)
    e, f, g = -rates[3] * _sigmoid(e), -rates[4] * _sigmoid(f), -rates[5] * _sigmoid(g)
    for d in range(vectors.shape[1]):
        x = xs[j, d] = vectors[u, d]
        x += a * ys[0, d] + b * ys[1, d] + c * ys[2, d]
        vectors[u, d] = x + e * ys[3, d] + f * ys[4, d] + g * ys[5, d]
    pulls[j, 0], pulls[j, 1], pulls[j, 2], pulls[j, 3], pulls[j, 4], pulls[j, 5] = a, b, c, e, f, g


@kernel(fastmath=True, inline="always")
def _sigmoid(z: np.float32) -> np.float32:
    slot = np.uint32((max(z, -_BOUND) + _BOUND) * _SLOTS_A_UNIT + np.float32(0.5))
    # Clamped as an integer, so that not even a NaN can read outside the table.
    return _SIGMOID[min(slot, np.uint32(len(_SIGMOID) - 1))]
