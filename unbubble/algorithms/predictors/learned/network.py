"""A small neural network from a pair's features to the chance of a link.

Features are squashed by a signed logarithm, so that ratios become differences, then pass through
two ReLU layers. Boosted trees cost over ten times as much to apply, and their steps reshuffle
lists when the graph changes a little.
"""

from typing import NamedTuple

import numpy as np

from unbubble.algorithms.arrays import StoredArray
from unbubble.runtime.kernels import in_place
from unbubble.runtime.simd import LANES, add_scaled, at_least, load, store

HIDDEN = (48, 16)
IN_CACHE = 48
"""So many rows, and what the layers make of them, stay in the nearest cache."""
_AT_ONCE, _LOGIT_LIMIT = 6, 30.0


class Network(NamedTuple):
    gains: StoredArray
    """What each feature is multiplied by before it is squashed."""
    first: StoredArray
    """For each member, the layer's weights, with its biases as the last row."""
    second: StoredArray
    last: StoredArray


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
def squash_rows(features: np.ndarray, gains: np.ndarray) -> None:
    for i in range(len(features)):
        for f in range(len(gains)):
            features[i, f] = _squash(features[i, f] * gains[f])


@in_place
def multiply(
    inputs: np.ndarray, weights: np.ndarray, added: np.ndarray, least: float, outputs: np.ndarray
) -> None:
    """Write max(inputs @ weights + added, least). `added` has one row, or is `outputs` itself.

    It takes six rows at a time, whose sums then stay in registers.
    """
    size, last, each = inputs.shape[1], len(inputs) - 1, np.uint64(len(added) > 1)
    for column in range(0, weights.shape[1], LANES):
        for start in range(0, len(inputs), _AT_ONCE):
            # Rows past the end repeat the last one.
            i, j, k = _row(start, 0, last), _row(start, 1, last), _row(start, 2, last)
            m, n, o = _row(start, 3, last), _row(start, 4, last), _row(start, 5, last)
            a, b = load(added, i * each, column), load(added, j * each, column)
            c, d = load(added, k * each, column), load(added, m * each, column)
            e, f = load(added, n * each, column), load(added, o * each, column)
            for x in range(size):
                w = load(weights, x, column)
                a, b = add_scaled(a, w, inputs[i, x]), add_scaled(b, w, inputs[j, x])
                c, d = add_scaled(c, w, inputs[k, x]), add_scaled(d, w, inputs[m, x])
                e, f = add_scaled(e, w, inputs[n, x]), add_scaled(f, w, inputs[o, x])
            store(outputs, i, column, at_least(a, least))
            store(outputs, j, column, at_least(b, least))
            store(outputs, k, column, at_least(c, least))
            store(outputs, m, column, at_least(d, least))
            store(outputs, n, column, at_least(e, least))
            store(outputs, o, column, at_least(f, least))


@in_place
def _row(start: int, offset: int, last: int) -> np.uint64:
    return np.uint64(min(start + offset, last))


def apply(network: Network, features: np.ndarray, chances: np.ndarray) -> None:
    """Write the chance for each row of features. No row's result depends on another row."""
    squash_rows(features, network.gains)
    logits = np.zeros(len(features))
    add_logits(network, features, *(np.empty((IN_CACHE, h), "f4") for h in HIDDEN), logits)
    # Bounded softly, so that no two logits saturate into one chance.
    chances[: len(logits)] = 1 / (1 + np.exp(-logits / (1 + abs(logits) / _LOGIT_LIMIT)))


@in_place(fastmath={"contract"})
def add_logits(
    network: Network,
    features: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    logits: np.ndarray,
) -> None:
    """`first` and `second` take the hidden layers, of as many rows at a time as they hold."""
    members = len(network.first)
    for start in range(0, len(features), len(first)):
        rows = features[start : start + len(first)]
        for member in range(members):
            one, two, last = network.first[member], network.second[member], network.last[member]
            multiply(rows, one, one[-1:], 0.0, first)
            multiply(first[: len(rows)], two, two[-1:], 0.0, second)
            for i in range(len(rows)):
                logit = last[-1, 0]
                for h in range(HIDDEN[1]):
                    logit += second[i, h] * last[h, 0]
                logits[start + i] += logit / members
