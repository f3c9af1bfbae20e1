"""The loop over people: choose their candidates, describe pairs, or do both.

Without a history, numba leaves the branches for it out of the compiled loop.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from unbubble.algorithms.lists.candidates import Candidates, Quota, keep_candidates
from unbubble.algorithms.predictors.learned.candidates import propose, shortlist_width
from unbubble.algorithms.predictors.learned.context import Context
from unbubble.algorithms.predictors.learned.ego import Ego, clear_ego, fill_ego
from unbubble.algorithms.predictors.learned.features import describe, feature_count
from unbubble.algorithms.predictors.learned.network import Network, apply
from unbubble.algorithms.predictors.learned.temporal.history import History
from unbubble.algorithms.predictors.learned.temporal.walks import Walks, clear_walks, fill_walks
from unbubble.graph.rules import NO_LIST
from unbubble.runtime.kernels import in_place

# With time, the history says how many candidates each person gets.
_SHORTLIST, _TRAINING_SHORTLIST, _SHORTLIST_WITH_TIME = 50, 60, 15
_ROWS_AT_ONCE = 16_384


class Shortlists(NamedTuple):
    """The candidates of people[i], and their features, are rows starts[i] to starts[i + 1]."""

    people: np.ndarray
    starts: np.ndarray
    targets: np.ndarray
    features: np.ndarray

    @property
    def sources(self) -> np.ndarray:
        return np.repeat(self.people, np.diff(self.starts))


def best_candidates(
    context: Context, history: History | None, network: Network, quota: Quota, people: np.ndarray
) -> Candidates:
    best = max(_SHORTLIST_WITH_TIME if history else _SHORTLIST, 3 * quota.best // 2)
    shortlist = quota._replace(best=best, outside=3 * quota.outside // 2)
    kept, done = Candidates.empty(len(people), quota), 0
    for lists in _shortlists(context, history, shortlist, people):
        chances, rows = np.empty(len(lists.targets)), done + np.arange(len(lists.people))
        apply(network, lists.features, chances)
        keep_rows(quota, people, rows, lists.starts, lists.targets, chances, kept)
        done += len(rows)
    return kept


def training_lists(
    context: Context,
    history: History | None,
    newcomers: bool,
    people: np.ndarray,
    *,
    described: bool = True,
) -> Iterator[Shortlists]:
    """Yield these people's shortlists, a few at a time. Each overwrites the last."""
    shortlist = Quota.top(_SHORTLIST_WITH_TIME if history else _TRAINING_SHORTLIST)
    return _shortlists(context, history, shortlist, people, newcomers, described)


def described_pairs(
    context: Context,
    history: History | None,
    sources: np.ndarray,
    targets: np.ndarray,
    newcomers: bool = False,
) -> np.ndarray:
    """Return the features of pairs. It is quickest when they are in order of source."""
    features = np.empty((len(sources), feature_count(context, history)), np.float32)
    starts = np.flatnonzero(np.diff(sources, prepend=-1, append=-1))
    people, targets = (x.astype(np.int32) for x in (sources[starts[:-1]], targets))
    lists = Shortlists(people, starts, targets, features)
    _visit(context, *_scratch(context, history), Quota.top(0), 0, newcomers, lists)
    return features


def _shortlists(
    context: Context,
    history: History | None,
    shortlist: Quota,
    people: np.ndarray,
    newcomers: bool = False,
    described: bool = True,
) -> Iterator[Shortlists]:
    width, scratch = shortlist_width(context, history, shortlist), _scratch(context, history)
    targets = np.empty(_ROWS_AT_ONCE + width, np.int32)
    features = np.empty((len(targets) * described, feature_count(context, history)), np.float32)
    people = people.astype(np.int32)
    while True:
        starts = np.zeros(min(len(people), _ROWS_AT_ONCE) + 1, np.int64)
        lists = Shortlists(people[: len(starts) - 1], starts, targets, features)
        done = _visit(context, *scratch, shortlist, width, newcomers, lists)
        size = starts[done]
        yield Shortlists(people[:done], starts[: done + 1], targets[:size], features[:size])
        if not len(people := people[done:]):
            return


def _scratch(context: Context, history: History | None) -> tuple[Ego, Walks | None]:
    return Ego.blank(context), Walks.blank(context, history) if history else None


@in_place
def _visit(
    context: Context,
    ego: Ego,
    walks: Walks | None,
    shortlist: Quota,
    width: int,
    newcomers: bool,
    lists: Shortlists,
) -> int:
    """Fill in as many lists as there is room for, and return their number.

    With a width of 0 the candidates are given, and with no room for features none are written.
    `newcomers` are taken to have no links: that is how the model learns to serve those.
    """
    people, starts, targets, features = lists
    for i in range(len(people)):
        u, start = people[i], starts[i]
        if start + width > len(targets):
            return i
        if width and context.allowed.sees[u] == NO_LIST:
            starts[i + 1] = start
            continue
        size = walked = 0
        if not newcomers:
            size = fill_ego(context, ego, u)
            if walks is not None:
                walked = fill_walks(context, walks, u)
        if width:
            room = targets[start : start + width]
            starts[i + 1] = start + propose(context, ego, walks, shortlist, u, (size, walked), room)
        if len(features):
            own = targets[start : starts[i + 1]]
            describe(context, ego, walks, u, newcomers, own, features[start:])
        clear_ego(context, ego, u, size)
        if walks is not None:
            clear_walks(walks, walked)
    return len(people)


@in_place
def keep_rows(
    quota: Quota,
    people: np.ndarray,
    rows: np.ndarray,
    starts: np.ndarray,
    targets: np.ndarray,
    chances: np.ndarray,
    kept: Candidates,
) -> None:
    """Fill these rows of `kept`, each from its own stretch of the scored targets."""
    for j in range(len(rows)):
        i, own = rows[j], slice(starts[j], starts[j + 1])
        keep_candidates(
            quota, people[i], targets[own], chances[own], kept.targets[i], kept.scores[i]
        )
