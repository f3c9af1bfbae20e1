"""A small neural network from a pair's features to the chance of a link.

Features are squashed by a signed logarithm, so that ratios become differences, then pass through
two ReLU layers. Boosted trees cost over ten times as much to apply, and their steps reshuffle
lists when the graph changes a little. Training is Adam, and the weights are
averaged over its last steps.
"""

from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from unbubble.algorithms.arrays import StoredArray
from unbubble.algorithms.predictors.learned.losses import Loss
from unbubble.runtime.blocks import on_threads
from unbubble.runtime.kernels import in_place
from unbubble.runtime.simd import LANES, add_scaled, load, rectified, store

_HIDDEN = (48, 16)
_SAMPLE, _IN_BLOCK = 50_000, 4_000
_AT_ONCE, _IN_CACHE = 6, 48
_LOGIT_LIMIT = 30.0


class Network(NamedTuple):
    gains: StoredArray
    """What each feature is multiplied by before it is squashed."""
    first: StoredArray
    """For each member, the layer's weights, with its biases as the last row."""
    second: StoredArray
    last: StoredArray


def shuffled(parts: list[tuple[np.ndarray, ...]]) -> list[np.ndarray]:
    """Join parts of a table in the order of its first column, letting go of each in turn."""
    order = np.argsort(np.concatenate([part[0] for part in parts]), kind="stable")
    places, end = np.empty_like(order), len(order)
    places[order] = np.arange(end)
    columns = [np.empty((end, *column.shape[1:]), column.dtype) for column in parts[0]]
    while parts:
        part = parts.pop()
        rows, end = places[end - len(part[0]) : end], end - len(part[0])
        for whole, column in zip(columns, part, strict=True):
            whole[rows] = column
    return columns


def train(features: np.ndarray, loss: Loss, seed: int, members: int = 1) -> Network:
    """Fit one network, or several whose logits are averaged. The features are overwritten."""
    sample = features[:_SAMPLE]
    size = np.abs(sample).sum(axis=0, dtype=np.float64) / (np.count_nonzero(sample, axis=0) + 1)
    gains = np.divide(8, size, out=np.zeros_like(size), where=size > 1e-12).astype(np.float32)
    blocks = np.array_split(features, len(features) // _IN_BLOCK + 1)
    list(on_threads(lambda block: _squash_rows(block, gains), blocks))
    with threadpool_limits(1, "blas"):
        # The features are highly correlated, and descent is far quicker once they are whitened.
        sample = sample.astype(np.float64)
        centre = sample.sum(axis=0) / max(len(sample), 1)
        variances, axes = np.linalg.eigh(
            (sample - centre).T @ (sample - centre) / (len(sample) + 1)
        )
        whiten = (axes / np.sqrt(variances + loss.noise) @ axes.T).astype(np.float32)
        shift = centre.astype(np.float32)
        list(on_threads(lambda block: np.matmul(block - shift, whiten, out=block), blocks))
        work = partial(_descend, features, loss)
        layers = zip(*on_threads(work, range(seed * members, (seed + 1) * members)), strict=True)
        first, second, last = map(np.stack, layers)
        first[:, :-1] = whiten @ first[:, :-1]
        first[:, -1] -= centre @ first[:, :-1]
    return Network(gains, first, second, last)


def _descend(x: np.ndarray, loss: Loss, seed: int) -> list[np.ndarray]:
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
    layers[-1][-1] = np.log(loss.odds)
    layers[-1][:-1] = rng.normal(0, 0.05, layers[-1][:-1].shape)
    batches, decay = loss.batches(rng), loss.decay
    steps = len(batches)
    for step, rows in enumerate(batches, 1):
        seen = [x[rows]]
        for layer in layers[:-1]:
            sums = seen[-1] @ layer[:-1]
            sums += layer[-1]
            seen.append(np.maximum(sums, 0, out=sums))
        logits = seen[-1] @ layers[-1][:-1] + layers[-1][-1]
        error = loss.slopes(logits[:, 0], rows)[:, None]
        ones = np.ones(len(error), np.float32)
        for depth in (2, 1, 0):
            slopes[depth][:-1], slopes[depth][-1] = seen[depth].T @ error, ones @ error
            if depth:
                error = np.dot(error, layers[depth][:-1].T)
                error *= seen[depth] > 0
        speed += 0.1 * (slope - speed)
        scale += max(0.01, 1 / step) * (slope * slope - scale)
        rate = loss.rate * min(1, 2 * (1.05 - step / steps))
        weights[:-1] *= 1 - rate * decay
        weights -= rate * speed / (np.sqrt(scale) + 1e-7)
        mean += min(1, 8 / step) * (weights - mean)
    return layered(mean)


@in_place(fastmath=True)
def _squash(value: np.float32) -> np.float32:
    """Return about log2(1 + |value|) with the value's sign, read off the float's own bits."""
    bits = np.float32(np.float32(1) + abs(value)).view(np.int32)
    fraction = np.float32(bits & 0x7FFFFF) * np.float32(2.0**-23)
    size = np.float32((bits >> 23) - 127) + fraction * (
        np.float32(1.3466) - np.float32(0.3466) * fraction
    )
    return size if value >= 0 else -size


@in_place(fastmath=True)
def _squash_rows(features: np.ndarray, gains: np.ndarray) -> None:
    for i in range(len(features)):
        for f in range(len(gains)):
            features[i, f] = _squash(features[i, f] * gains[f])


@in_place
def _layer(inputs: np.ndarray, weights: np.ndarray, outputs: np.ndarray) -> None:
    """Apply a ReLU layer to six rows at a time, whose sums then stay in registers."""
    size, last = inputs.shape[1], len(inputs) - 1
    for column in range(0, weights.shape[1], LANES):
        for start in range(0, len(inputs), _AT_ONCE):
            # Rows past the end repeat the last one.
            i, j, k = _row(start, 0, last), _row(start, 1, last), _row(start, 2, last)
            m, n, o = _row(start, 3, last), _row(start, 4, last), _row(start, 5, last)
            a = b = c = d = e = f = load(weights, size, column)
            for x in range(size):
                w = load(weights, x, column)
                a, b = add_scaled(a, w, inputs[i, x]), add_scaled(b, w, inputs[j, x])
                c, d = add_scaled(c, w, inputs[k, x]), add_scaled(d, w, inputs[m, x])
                e, f = add_scaled(e, w, inputs[n, x]), add_scaled(f, w, inputs[o, x])
            store(outputs, i, column, rectified(a))
            store(outputs, j, column, rectified(b))
            store(outputs, k, column, rectified(c))
            store(outputs, m, column, rectified(d))
            store(outputs, n, column, rectified(e))
            store(outputs, o, column, rectified(f))


@in_place
def _row(start: int, offset: int, last: int) -> np.uint64:
    return np.uint64(min(start + offset, last))


def apply(network: Network, features: np.ndarray, chances: np.ndarray) -> None:
    """Write the chance for each row of features. No row's result depends on another row."""
    _squash_rows(features, network.gains)
    logits = np.zeros(len(features))
    _add_logits(network, features, *(np.empty((_IN_CACHE, h), "f4") for h in _HIDDEN), logits)
    # Bounded softly, so that no two logits saturate into one chance.
    chances[: len(logits)] = 1 / (1 + np.exp(-logits / (1 + abs(logits) / _LOGIT_LIMIT)))


@in_place(fastmath={"contract"})
def _add_logits(
    network: Network,
    features: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    logits: np.ndarray,
) -> None:
    members = len(network.first)
    for start in range(0, len(features), len(first)):
        rows = features[start : start + len(first)]
        for member in range(members):
            _layer(rows, network.first[member], first)
            _layer(first[: len(rows)], network.second[member], second)
            last = network.last[member]
            for i in range(len(rows)):
                logit = last[-1, 0]
                for h in range(_HIDDEN[1]):
                    logit += second[i, h] * last[h, 0]
                logits[start + i] += logit / members
