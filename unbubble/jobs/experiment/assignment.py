"""Assign people to arms by a keyed hash, which no application can work out from their keys.

Each person has a draw from 0 to 1. The holdout takes the lowest draws and the control arm the
highest, so raising a share only takes in treated people. Each job has draws of its own, so that
two jobs' experiments on the same people do not confound each other.
"""

from collections.abc import Iterable
from dataclasses import replace
from hashlib import blake2b
from typing import NamedTuple, Self

import numpy as np

from unbubble.graph import Graph
from unbubble.jobs.results.experiment import ArmName
from unbubble.settings.config import Job

ARMS: tuple[ArmName, ...] = ("treated", "holdout", "control")
TREATED, HOLDOUT, CONTROL = range(3)


class Shares(NamedTuple):
    holdout: float
    control: float

    @classmethod
    def of(cls, job: Job) -> Self:
        return cls(job.holdout, job.control)

    def marked(self, graph: Graph, hashes: np.ndarray) -> Graph:
        """Return the graph with who is in the holdout, and who in the control arm."""
        arms = self.arms(hashes)
        return replace(
            graph,
            holdout=arms == HOLDOUT if self.holdout else None,
            control=arms == CONTROL if self.control else None,
        )

    def arms(self, hashes: np.ndarray) -> np.ndarray:
        """Return each person's place in ARMS."""
        draws = _draws(hashes)
        return np.select([draws < self.holdout, draws >= 1 - self.control], [HOLDOUT, CONTROL])

    def places(self, hashes: np.ndarray) -> np.ndarray:
        """Return how far into their arm each draw lies. A limit on it samples the arms evenly."""
        return _draws(hashes) - np.array([self.holdout, 0, 1 - self.control])[self.arms(hashes)]


def keyed_hashes(keys: Iterable[int | str], secret: str | None, job: str) -> np.ndarray:
    """Return a uint64 for each key, whoever else there is.

    Only a dry run before the first run has no secret, and its arms are not the final ones.
    """
    keyed = blake2b(repr((secret, job)).encode(), digest_size=8, person=b"arms")

    def digest(key: int | str) -> bytes:
        (own := keyed.copy()).update(repr(key).encode())
        return own.digest()

    plain = keys.tolist() if isinstance(keys, np.ndarray) else keys
    return np.frombuffer(b"".join(map(digest, plain)), "<u8")


def arms_of(keys: Iterable[int | str], secret: str | None, job: str, shares: Shares) -> np.ndarray:
    """Return the arm that each of some people is in, whenever they are a recipient.

    >>> [ARMS[arm] for arm in arms_of([1, 2, "ann"], "secret", "friends", Shares(0.3, 0.3))]
    ['control', 'treated', 'holdout']
    """
    return shares.arms(keyed_hashes(keys, secret, job))


def assigned(graph: Graph, name: str, job: Job) -> Graph:
    """Return a job's graph, or any part of it, with its people's arms marked."""
    shares = Shares.of(job)
    return (
        shares.marked(graph, keyed_hashes(graph.keys, graph.secret, name)) if any(shares) else graph
    )


def _draws(hashes: np.ndarray) -> np.ndarray:
    return (hashes >> np.uint64(11)) / 2.0**53
