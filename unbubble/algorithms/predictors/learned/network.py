"""A small neural network from a pair's features to the chance of a link.

Features are squashed by a signed logarithm, so that ratios become differences, then pass through
two ReLU layers. Boosted trees cost over ten times as much to apply, and their steps reshuffle
lists when the graph changes a little. Training is Adam on the log loss, and the weights are
averaged over its last steps.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numba import njit
from threadpoolctl import threadpool_limits

_HIDDEN = (48, 16)
_BATCH, _MOST_STEPS, _FEWEST_STEPS, _EPOCHS = 512, 2000, 150, 6
_RATE, _DECAY, _NOISE = 0.008, 0.02, 0.02
_LOGIT_LIMIT = 30.0


class Network(NamedTuple):
    gains: np.ndarray
    """What each feature is multiplied by before it is squashed."""
    first: np.ndarray
    """Each layer's weights, with its biases as the last row."""
    second: np.ndarray
    last: np.ndarray


def train(features: np.ndarray, labels: np.ndarray, seed: int) -> Network:
    """Fit to rows in random order. The features are overwritten."""
    size = np.abs(features).sum(axis=0, dtype=np.float64) / (np.count_nonzero(features, axis=0) + 1)
    gains = np.divide(8, size, out=np.zeros_like(size), where=size > 1e-12).astype(np.float32)
    _squash_rows(features, gains)
    with threadpool_limits(1, "blas"):
        # The features are highly correlated, and descent is far quicker once they are whitened.
        sample = features[:50_000].astype(np.float64)
        centre = sample.sum(axis=0) / max(len(sample), 1)
        variances, axes = np.linalg.eigh(
            (sample - centre).T @ (sample - centre) / (len(sample) + 1)
        )
        floor = _NOISE + 30 / (labels.sum() + 10)
        whiten = (axes / np.sqrt(variances + floor) @ axes.T).astype(np.float32)
        features -= centre.astype(np.float32)
        first, second, last = _descend(features @ whiten, labels.astype(np.float32), seed)
        first[:-1] = whiten @ first[:-1]
        first[-1] -= centre @ first[:-1]
    return Network(gains, first, second, last)


def _descend(x: np.ndarray, y: np.ndarray, seed: int) -> list[np.ndarray]:
    rng = np.random.default_rng(seed)
    sizes = (x.shape[1], *_HIDDEN, 1)
    shapes = [(inputs + 1, outputs) for inputs, outputs in pairwise(sizes)]
    cuts = np.cumsum([rows * columns for rows, columns in shapes])
    weights, slope, speed, scale, mean = np.zeros((5, cuts[-1]), np.float32)

    def layered(flat: np.ndarray) -> list[np.ndarray]:
        return [part.reshape(s) for part, s in zip(np.split(flat, cuts[:-1]), shapes, strict=True)]

    layers, slopes = layered(weights), layered(slope)
    for layer in layers[:-1]:
        layer[:-1] = rng.normal(0, np.sqrt(1 / len(layer)), layer[:-1].shape)
    layers[-1][-1] = np.log((y.sum() + 0.5) / (len(y) - y.sum() + 0.5))
    layers[-1][:-1] = rng.normal(0, 0.05, layers[-1][:-1].shape)
    batches = max(len(y) // _BATCH, 1)
    steps = int(np.clip(_EPOCHS * batches, _FEWEST_STEPS, _MOST_STEPS))
    # With few links to learn from, weights are pulled to zero harder.
    decay = _DECAY + 30 / (y.sum() + 10)
    for step in range(1, steps + 1):
        rows = slice(step % batches * _BATCH, (step % batches + 1) * _BATCH)
        seen = [x[rows]]
        for layer in layers[:-1]:
            seen.append(np.maximum(seen[-1] @ layer[:-1] + layer[-1], 0))
        logits = seen[-1] @ layers[-1][:-1] + layers[-1][-1]
        error = (0.5 + 0.5 * np.tanh(logits / 2) - y[rows, None]) / max(len(logits), 1)
        for depth in (2, 1, 0):
            slopes[depth][:-1], slopes[depth][-1] = seen[depth].T @ error, error.sum(axis=0)
            if depth:
                error = error @ layers[depth][:-1].T * (seen[depth] > 0)
        speed += 0.1 * (slope - speed)
        scale += max(0.01, 1 / step) * (slope * slope - scale)
        rate = _RATE * min(1, 2 * (1.05 - step / steps))
        weights[:-1] *= 1 - rate * decay
        weights -= rate * speed / (np.sqrt(scale) + 1e-7)
        mean += min(1, 8 / step) * (weights - mean)
    return layered(mean)


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _squash(value: np.float32) -> np.float32:
    """Return about log2(1 + |value|) with the value's sign, read off the float's own bits."""
    bits = np.float32(np.float32(1) + abs(value)).view(np.int32)
    fraction = np.float32(bits & 0x7FFFFF) * np.float32(2.0**-23)
    size = np.float32((bits >> 23) - 127) + fraction * (
        np.float32(1.3466) - np.float32(0.3466) * fraction
    )
    return size if value >= 0 else -size


@njit(cache=True, nogil=True, fastmath=True)
def _squash_rows(features: np.ndarray, gains: np.ndarray) -> None:
    for i in range(len(features)):
        for f in range(len(gains)):
            features[i, f] = _squash(features[i, f] * gains[f])


@njit(cache=True, nogil=True, fastmath=True)
def apply(network: Network, features: np.ndarray, chances: np.ndarray) -> None:
    """Write the chance for each row of features. No row's result depends on another row."""
    gains, first, second, last = network
    inner, outer = np.empty(_HIDDEN[0], np.float32), np.empty(_HIDDEN[1], np.float32)
    _squash_rows(features, gains)
    for i in range(len(features)):
        for h in range(_HIDDEN[0]):
            inner[h] = first[len(gains), h]
        for f in range(len(gains)):
            value = features[i, f]
            for h in range(_HIDDEN[0]):
                inner[h] += value * first[f, h]
        for h in range(_HIDDEN[1]):
            outer[h] = second[_HIDDEN[0], h]
        for f in range(_HIDDEN[0]):
            value = max(inner[f], np.float32(0))
            for h in range(_HIDDEN[1]):
                outer[h] += value * second[f, h]
        logit = float(last[_HIDDEN[1], 0])
        for h in range(_HIDDEN[1]):
            logit += max(outer[h], np.float32(0)) * last[h, 0]
        # Bounded softly, so that no two logits saturate into one chance.
        chances[i] = 1 / (1 + np.exp(-logit / (1 + abs(logit) / _LOGIT_LIMIT)))
