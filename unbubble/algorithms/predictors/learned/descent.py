"""Train the network: Adam on whitened features, with the weights averaged over its last steps."""

from functools import partial
from itertools import pairwise

import numpy as np
from threadpoolctl import threadpool_limits

from unbubble.algorithms.predictors.learned.losses import Loss
from unbubble.algorithms.predictors.learned.network import (
    HIDDEN,
    IN_CACHE,
    Network,
    add_logits,
    multiply,
    squash_rows,
)
from unbubble.runtime.blocks import on_threads
from unbubble.runtime.kernels import in_place
from unbubble.runtime.simd import LANES, add_scaled, load, store, where_positive, zeros

_SAMPLE, _IN_BLOCK = 50_000, 4_000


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
    list(on_threads(lambda block: squash_rows(block, gains), blocks))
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
        first, second, last = map(np.concatenate, layers)
        first[:, :-1] = whiten @ first[:, :-1]
        first[:, -1] -= centre @ first[:, :-1]
    return Network(gains, first, second, last)


def _descend(x: np.ndarray, loss: Loss, seed: int) -> tuple[np.ndarray, ...]:
    rng, sizes = np.random.default_rng(seed), (x.shape[1], *HIDDEN, 1)
    shapes = [(1, inputs + 1, outputs) for inputs, outputs in pairwise(sizes)]
    cuts = np.cumsum([rows * columns for _, rows, columns in shapes])
    state = np.zeros((5, cuts[-1]), np.float32)

    def layered(flat: np.ndarray) -> Network:
        parts = zip(np.split(flat, cuts[:-1]), shapes, strict=True)
        return Network(flat[:0], *(part.reshape(shape) for part, shape in parts))

    network, slopes, mean = map(layered, state[:3])
    for (layer,) in (network.first, network.second):
        layer[:-1] = rng.normal(0, np.sqrt(1 / len(layer)), layer[:-1].shape)
    network.last[0, -1] = np.log(loss.odds)
    network.last[0, :-1] = rng.normal(0, 0.05, (HIDDEN[1], 1))
    batches, decay = loss.batches(rng), loss.decay
    most = max(max(rows.stop - rows.start for rows in batches), 1)
    first, second = (np.empty((most, size), np.float32) for size in HIDDEN)
    scratch = tuple(np.zeros((rows, HIDDEN[0]), np.float32) for rows in (IN_CACHE, HIDDEN[1] + 1))
    for step, rows in enumerate(batches, 1):
        logits = np.zeros(len(batch := x[rows]))
        add_logits(network, batch, first, second, logits)
        errors = np.asarray(loss.slopes(logits.astype(np.float32), rows), np.float32)
        _add_slopes(network, batch, first, second, errors, scratch, slopes)
        rate = loss.rate * min(1, 2 * (1.05 - step / len(batches)))
        _step(
            state, np.array([rate, 1 - rate * decay, max(0.01, 1 / step), min(1, 8 / step)], "f4")
        )
    return mean[1:]


@in_place(fastmath={"contract"})
def _add_slopes(
    network: Network,
    x: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    errors: np.ndarray,
    scratch: tuple[np.ndarray, ...],
    slopes: Network,
) -> None:
    """Back-propagate the derivatives by the logits. `second` is overwritten.

    The second layer is LANES wide, so one load takes a row of it, or the last layer's column.
    """
    one, two, last = slopes.first[0], slopes.second[0], slopes.last[0]
    back, transposed = scratch
    weights = network.last[0]
    for h in range(HIDDEN[1]):
        for g in range(HIDDEN[0]):
            transposed[h, g] = network.second[0, g, h]
    for start in range(0, len(x), IN_CACHE):
        rows = slice(start, min(start + IN_CACHE, len(x)))
        own, inner, outer = errors[rows], first[rows], second[rows]
        for i in range(len(own)):
            last[HIDDEN[1], 0] += own[i]
            store(last, 0, 0, add_scaled(load(last, 0, 0), load(outer, i, 0), own[i]))
            error = add_scaled(zeros(), load(weights, 0, 0), own[i])
            store(outer, i, 0, where_positive(load(outer, i, 0), error))
        multiply(inner.T, outer, two, -np.inf, two)
        multiply(outer, transposed[:-1], transposed[-1:], -np.inf, back)
        for i in range(len(own)):
            _add_to_last_row(two, 0, load(outer, i, 0))
            for g in range(0, HIDDEN[0], LANES):
                error = where_positive(load(inner, i, g), load(back, i, g))
                store(back, i, g, error)
                _add_to_last_row(one, g, error)
        multiply(x[rows].T, back, one, -np.inf, one)


@in_place
def _add_to_last_row(table: np.ndarray, column: int, lanes: np.ndarray) -> None:
    store(table, len(table) - 1, column, add_scaled(load(table, len(table) - 1, column), lanes, 1))


@in_place
def _step(state: np.ndarray, rates: np.ndarray) -> None:
    """Move the weights, and clear the slopes. The last weight is a bias, and does not decay."""
    weights, slopes, mean, speed, scale = state[0], state[1], state[2], state[3], state[4]
    rate, kept, forgotten, averaged = rates[0], rates[1], rates[2], rates[3]
    for j in range(len(weights)):
        slope, slopes[j] = slopes[j], 0
        speed[j] += np.float32(0.1) * (slope - speed[j])
        scale[j] += forgotten * (slope * slope - scale[j])
        weights[j] *= kept if j < len(weights) - 1 else np.float32(1)
        weights[j] -= rate * speed[j] / (np.sqrt(scale[j]) + np.float32(1e-7))
        mean[j] += averaged * (weights[j] - mean[j])
