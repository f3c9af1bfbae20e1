"""Choose whom to read around a person: their friends, then whoever short walks reach most often.

A candidate's score depends on their own friends and on the people most like them, so those are
worth more than the person's remote contacts. The budget follows the friends' links, to a limit.
"""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from unbubble.connector.builder.rules import partition_name
from unbubble.connector.neo4j.refresh.neighborhood import Key, Neighborhood
from unbubble.graph.activity import highest_first
from unbubble.jobs.refresh.overview import MOST_POPULAR, Overview

# In relationships. Friends, and those whom a run offers anyone, may each add half of the most.
LEAST_READ, MOST_READ = 30_000, 500_000
# Without time and with it, when a candidate is also judged by the activity of their partners.
_PER_PATH = 25, 75
_ROUNDS, _WALKED, _PATHS_OF_A_HUB = 3, 4, 500
_CANDIDATES, _MOST_TRIED, _FELLOWS = 500, 4_000, 300


def explore(near: Neighborhood, overview: Overview, cap: int, also: Sequence[Key]) -> np.ndarray:
    """Read around the person, and return the candidates: those read whom their list may name."""
    near.read([0], 1)
    if not near.values:
        return np.empty(0, np.int32)
    near.read(near.steps().targets, MOST_READ / 2)
    paths = np.minimum(np.bincount(near.steps().sources), _PATHS_OF_A_HUB).sum()
    budget = np.clip(_PER_PATH[overview.timed] * paths, LEAST_READ, MOST_READ)
    fellows = _likeness(near)
    offered = np.hstack([near.numbered(also), *_offered(near, overview, cap)])
    near.read(chain(offered, _leading(fellows)[:_FELLOWS]), MOST_READ / 2)
    stop = near.size + budget
    for rounds in range(_ROUNDS, 0, -1):
        near.read(_leading(_nearness(near, fellows)), (stop - near.size) / rounds)
    read = [at for at in _leading(_nearness(near, fellows)).tolist() if at in near.values]
    keys = near.keys
    tried = [keys[at] for at in offered.tolist() + read[:_MOST_TRIED] if at in near.values]
    return near.available(tried, len(offered) + _CANDIDATES + 3 * near.job.top_k, cap)


def partition_of(near: Neighborhood) -> str:
    return partition_name(near.values.get(0, {}).get(name) for name in near.job.within)


def _offered(near: Neighborhood, overview: Overview, cap: int) -> list[np.ndarray]:
    """Return those whom a run offers without any path: the person's peers, and the popular."""
    if (partition := overview.partition(partition_of(near))) is None:
        return []
    own, wanted = near.values[0], 3 * near.job.top_k + MOST_POPULAR * overview.timed
    peers = [
        key for name in overview.peers for key in overview.peers_of(partition, name, own[name])
    ]
    popular = overview.popular.get(partition, [])
    return [near.numbered(peers), near.available(popular, wanted, cap)]


def _likeness(near: Neighborhood) -> np.ndarray:
    """Return how much each person shares with the first. The smaller a thing, the more it says."""
    things = near.fellows()
    likeness = np.zeros(len(near.keys))
    for members in things:
        likeness[members] += 1 / np.sqrt(len(members) + 1)
    likeness[0] = 0
    return likeness**2 / max(np.square(likeness).sum(), 1e-300)


def _nearness(near: Neighborhood, fellows: np.ndarray) -> np.ndarray:
    """Return how often short random walks from the person, or from their fellows, meet each one."""
    steps, n = near.steps(), len(near.keys)
    unread = np.ones(n, bool)
    unread[list(near.values)] = False
    sources, targets = steps.joined(steps.take(unread[steps.targets]).reversed())[:2]
    ways = np.maximum(np.bincount(sources, minlength=n), 1)
    here = np.pad(fellows, (0, n - len(fellows))) / 2
    total, here[0] = here.copy(), 1
    for _ in range(_WALKED):
        here = np.bincount(targets, (here / ways)[sources], n)
        total += here
    return total


def _leading(values: np.ndarray) -> np.ndarray:
    return highest_first(values)[: np.count_nonzero(values)]
