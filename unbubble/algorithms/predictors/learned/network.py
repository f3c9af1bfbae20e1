"""A small neural network from a pair's features to the chance of a link.

Features are squashed by a signed logarithm, so that ratios become differences, then pass through
two ReLU layers. Boosted trees cost over ten times as much to apply, and their steps reshuffle
lists when the graph changes a little. Training is Adam on the log loss, and the weights are
averaged over its last steps.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from unbubble.algorithms.arrays import StoredArray
from unbubble.runtime.kernels import kernel

_HIDDEN = (48, 16)
_BATCH, _FEWEST_STEPS, _USUAL_STEPS = 512, 150, 2000
_FEWEST_EPOCHS, _MOST_EPOCHS, _MOST_STEPS = 4, 6, 6000
_RATE, _DECAY, _NOISE = 0.004, 0.1, 0.1
_SAMPLE, _AT_ONCE = 50_000, 128
_LOGIT_LIMIT = 30.0


class Network(NamedTuple):
    gains: StoredArray
    """What each feature is multiplied by before it is squashed."""
    first: StoredArray
    """Each layer's weights, with its biases as the last row."""
    second: StoredArray
    last: StoredArray


def train(features: np.ndarray, labels: np.ndarray, seed: int) -> Network:
    """Fit to rows in random order. The features are overwritten."""
    sample = features[:_SAMPLE]
    size = np.abs(sample).sum(axis=0, dtype=np.float64) / (np.count_nonzero(sample, axis=0) + 1)
    gains = np.divide(8, size, out=np.zeros_like(size), where=size > 1e-12).astype(np.float32)
    _squash_rows(features, gains)
    with threadpool_limits(1, "blas"):
        # The features are highly correlated, and descent is far quicker once they are whitened.
        sample = sample.astype(np.float64)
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
    steps = min(max(_USUAL_STEPS, _FEWEST_EPOCHS * batches), _MOST_EPOCHS * batches)
    steps = min(max(steps, _FEWEST_STEPS), _MOST_STEPS)
    # With few links to learn from, weights are pulled to zero harder.
    decay = _DECAY + 30 / (y.sum() + 10)
    ones = np.ones(min(len(y), _BATCH), np.float32)
    for step in range(1, steps + 1):
        rows = slice(step % batches * _BATCH, (step % batches + 1) * _BATCH)
        seen = [x[rows]]
        for layer in layers[:-1]:
            seen.append(np.maximum(seen[-1] @ layer[:-1] + layer[-1], 0))
        logits = seen[-1] @ layers[-1][:-1] + layers[-1][-1]
        error = (0.5 + 0.5 * np.tanh(logits / 2) - y[rows, None]) / max(len(logits), 1)
        for depth in (2, 1, 0):
            slopes[depth][:-1], slopes[depth][-1] = seen[depth].T @ error, ones @ error
            if depth:
                error = error @ layers[depth][:-1].T * (seen[depth] > 0)
        speed += 0.1 * (slope - speed)
        scale += max(0.01, 1 / step) * (slope * slope - scale)
        rate = _RATE * min(1, 2 * (1.05 - step / steps))
        weights[:-1] *= 1 - rate * decay
        weights -= rate * speed / (np.sqrt(scale) + 1e-7)
        mean += min(1, 8 / step) * (weights - mean)
    return layered(mean)


@kernel(fastmath=True, inline="always")
def _squash(value: np.float32) -> np.float32:
    """Return about log2(1 + |value|) with the value's sign, read off the float's own bits."""
    bits = np.float32(np.float32(1) + abs(value)).view(np.int32)
    fraction = np.float32(bits & 0x7FFFFF) * np.float32(2.0**-23)
    size = np.float32((bits >> 23) - 127) + fraction * (
        np.float32(1.3466) - np.float32(0.3466) * fraction
    )
    return size if value >= 0 else -size


@kernel(fastmath=True)
def _squash_rows(features: np.ndarray, gains: np.ndarray) -> None:
    for i in range(len(features)):
        for f in range(len(gains)):
            features[i, f] = _squash(features[i, f] * gains[f])


@kernel(fastmath={"contract"})
def _layer(inputs: np.ndarray, weights: np.ndarray, floor: float) -> np.ndarray:
    """Apply a layer to inputs with a column for each pair, so that pairs fill the vector lanes."""
    size, count = inputs.shape
    outputs = np.empty((weights.shape[1], count), np.float32)
    for h in range(len(outputs)):
        for i in range(count):
            outputs[h, i] = weights[size, h]
        for f in range(0, size - 3, 4):
            a, b, c, d = weights[f, h], weights[f + 1, h], weights[f + 2, h], weights[f + 3, h]
            p, q, r, s = np.uint64(f), np.uint64(f + 1), np.uint64(f + 2), np.uint64(f + 3)
            for i in range(count):
                outputs[h, i] = (
                    outputs[h, i]
                    + a * inputs[p, i]
                    + b * inputs[q, i]
                    + c * inputs[r, i]
                    + d * inputs[s, i]
                )
        for f in range(size - size % 4, size):
            a = weights[f, h]
            for i in range(count):
                outputs[h, i] += a * inputs[f, i]
        for i in range(count):
            outputs[h, i] = max(outputs[h, i], np.float32(floor))
    return outputs


@kernel
def apply(network: Network, features: np.ndarray, chances: np.ndarray) -> None:
    """Write the chance for each row of features. No row's result depends on another row."""
    _squash_rows(features, network.gains)
    for start in range(0, len(features), _AT_ONCE):
        count = min(_AT_ONCE, len(features) - start)
        # Whole vectors only: the loop that takes a remainder is many times slower.
        inputs = np.zeros((features.shape[1], (count + 15) // 16 * 16), np.float32)
        for i in range(count):
            for f in range(len(inputs)):
                inputs[f, i] = features[start + i, f]
        hidden = _layer(_layer(inputs, network.first, 0.0), network.second, 0.0)
        for i, logit in enumerate(_layer(hidden, network.last, -np.inf)[0, :count]):
            # Bounded softly, so that no two logits saturate into one chance.
            chances[start + i] = 1 / (1 + np.exp(-logit / (1 + abs(logit) / _LOGIT_LIMIT)))
