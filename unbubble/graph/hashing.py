"""Random draws that are hashes of people's keys, so that they stay the same from night to night."""

import numpy as np

from unbubble.graph import Graph
from unbubble.runtime.kernels import in_place, kernel

_SAMPLE = 3


def pair_draws(
    graph: Graph,
    sources: np.ndarray,
    targets: np.ndarray,
    seed: int,
    stream: int,
    *,
    ordered: bool = False,
) -> np.ndarray:
    """Return a number in [0, 1) for each pair; the same for both ways unless `ordered`."""
    salt = np.uint64((seed * 1009 + stream) % 2**63)
    return _draws(graph.key_hashes, sources, targets, salt, ordered)


def sample_people(graph: Graph, count: int, seed: int) -> np.ndarray:
    """Return about `count` people, in order."""
    everyone = np.arange(graph.n, dtype=np.int32)
    return everyone[pair_draws(graph, everyone, everyone, seed, _SAMPLE) * graph.n < count]


@in_place
def scramble(x: np.uint64) -> np.uint64:
    """Return the SplitMix64 hash of x."""
    x += np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


@kernel
def _draws(
    hashes: np.ndarray, sources: np.ndarray, targets: np.ndarray, salt: np.uint64, ordered: bool
) -> np.ndarray:
    draws, salt = np.empty(len(sources)), scramble(salt)
    for e in range(len(sources)):
        first, second = hashes[sources[e]], hashes[targets[e]]
        if not ordered and first > second:
            first, second = second, first
        draws[e] = (scramble(scramble(first ^ salt) ^ second) >> np.uint64(11)) / 2.0**53
    return draws
