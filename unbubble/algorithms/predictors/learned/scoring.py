"""The loops over people: choose their candidates, describe pairs, or do both and score them.

Without a history, numba leaves the branches for it out of the compiled loops.
"""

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
from unbubble.runtime.kernels import kernel

# With time, the history says how many candidates each person gets.
_SHORTLIST, _TRAINING_SHORTLIST, _SHORTLIST_WITH_TIME = 50, 60, 15


def best_candidates(
    context: Context, history: History | None, network: Network, quota: Quota, people: np.ndarray
) -> Candidates:
    best = max(_SHORTLIST_WITH_TIME if history else _SHORTLIST, 3 * quota.best // 2)
    shortlist = quota._replace(best=best, outside=3 * quota.outside // 2)
    kept, width = Candidates.empty(len(people), quota), shortlist_width(context, history, shortlist)
    features = np.empty((width, feature_count(context, history)), np.float32)
    _score(context, *_scratch(context, history), network, shortlist, quota, people, features, kept)
    return kept


def proposed_pairs(
    context: Context, history: History | None, newcomers: bool, people: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the sources and targets of these people's shortlists."""
    shortlist = Quota.top(_SHORTLIST_WITH_TIME if history else _TRAINING_SHORTLIST)
    pairs = np.empty((2, len(people) * shortlist_width(context, history, shortlist)), np.int32)
    size = _collect(context, *_scratch(context, history), shortlist, newcomers, people, pairs)
    return pairs[0, :size], pairs[1, :size]


def described_pairs(
    context: Context,
    history: History | None,
    sources: np.ndarray,
    targets: np.ndarray,
    newcomers: bool = False,
) -> np.ndarray:
    """Return the features of pairs. It is quickest when they are in order of source."""
    features = np.empty((len(sources), feature_count(context, history)), np.float32)
    _describe_pairs(context, *_scratch(context, history), newcomers, sources, targets, features)
    return features


def _scratch(context: Context, history: History | None) -> tuple[Ego, Walks | None]:
    return Ego.blank(context), Walks.blank(context, history) if history else None


@kernel
def _fill(
    context: Context, ego: Ego, walks: Walks | None, u: int, newcomer: bool
) -> tuple[int, int]:
    """Fill the scratch tables from u, and return how many rows of each are in use.

    As a `newcomer`, u is taken to have no links: that is how the model learns to serve those.
    """
    size = walked = 0
    if not newcomer:
        size = fill_ego(context, ego, u)
        if walks is not None:
            walked = fill_walks(context, walks, u)
    return size, walked


@kernel
def _clear(context: Context, ego: Ego, walks: Walks | None, u: int, sizes: tuple[int, int]) -> None:
    clear_ego(context, ego, u, sizes[0])
    if walks is not None:
        clear_walks(walks, sizes[1])


@kernel
def _score(
    context: Context,
    ego: Ego,
    walks: Walks | None,
    network: Network,
    shortlist: Quota,
    quota: Quota,
    people: np.ndarray,
    features: np.ndarray,
    kept: Candidates,
) -> None:
    chosen, chances = np.empty(len(features), np.int32), np.empty(len(features))
    for i, u in enumerate(people):
        if context.allowed.sees[u] == NO_LIST:
            continue
        sizes = _fill(context, ego, walks, u, np.bool_(False))
        count = propose(context, ego, walks, shortlist, u, sizes, chosen)
        describe(context, ego, walks, u, sizes[0] == 0, chosen[:count], features)
        _clear(context, ego, walks, u, sizes)
        apply(network, features[:count], chances)
        keep_candidates(quota, u, chosen[:count], chances[:count], kept.targets[i], kept.scores[i])


@kernel
def _collect(
    context: Context,
    ego: Ego,
    walks: Walks | None,
    shortlist: Quota,
    newcomers: bool,
    people: np.ndarray,
    pairs: np.ndarray,
) -> int:
    at, width = 0, pairs.shape[1] // max(len(people), 1)
    for u in people:
        sizes = _fill(context, ego, walks, u, newcomers)
        count = propose(context, ego, walks, shortlist, u, sizes, pairs[1, at : at + width])
        _clear(context, ego, walks, u, sizes)
        pairs[0, at : at + count] = u
        at += count
    return at


@kernel
def _describe_pairs(
    context: Context,
    ego: Ego,
    walks: Walks | None,
    newcomers: bool,
    sources: np.ndarray,
    targets: np.ndarray,
    features: np.ndarray,
) -> None:
    start = 0
    for end in range(1, len(sources) + 1):
        u = sources[start]
        if end == len(sources) or sources[end] != u:
            sizes = _fill(context, ego, walks, u, newcomers)
            describe(context, ego, walks, u, newcomers, targets[start:end], features[start:])
            _clear(context, ego, walks, u, sizes)
            start = end
