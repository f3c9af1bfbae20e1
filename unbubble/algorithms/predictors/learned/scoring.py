"""The loops over people: describe candidates for training, score them, or take given pairs."""

import numpy as np

from unbubble.algorithms.lists.candidates import Candidates, Quota, keep_candidates
from unbubble.algorithms.predictors.learned.context import Context
from unbubble.algorithms.predictors.learned.features import describe, feature_count
from unbubble.algorithms.predictors.learned.network import Network, apply
from unbubble.algorithms.predictors.learned.view import (
    View,
    look_away,
    look_from,
    propose,
    shortlist_width,
)
from unbubble.runtime.kernels import kernel

SHORTLIST = 50


def best_candidates(
    context: Context, network: Network, quota: Quota, people: np.ndarray
) -> Candidates:
    shortlist = quota._replace(
        best=max(SHORTLIST, 3 * quota.best // 2), outside=3 * quota.outside // 2
    )
    kept = Candidates.empty(len(people), quota)
    features = np.empty((shortlist_width(context, shortlist), feature_count(context)), np.float32)
    _score(context, View.blank(context), network, shortlist, quota, people, features, kept)
    return kept


def described_candidates(
    context: Context, newcomers: bool, people: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the sources, targets and features of these people's shortlists."""
    shortlist = Quota.top(SHORTLIST + 10)
    most = len(people) * shortlist_width(context, shortlist)
    pairs, features = np.empty((2, most), np.int32), np.empty((most, feature_count(context)), "f4")
    size = _collect(context, View.blank(context), shortlist, newcomers, people, pairs, features)
    return pairs[0, :size], pairs[1, :size], features[:size]


def described_pairs(context: Context, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return the features of pairs. It is quickest when they are in order of source."""
    features = np.empty((len(sources), feature_count(context)), np.float32)
    _describe_pairs(context, View.blank(context), sources, targets, features)
    return features


@kernel
def _score(
    context: Context,
    view: View,
    network: Network,
    shortlist: Quota,
    quota: Quota,
    people: np.ndarray,
    features: np.ndarray,
    kept: Candidates,
) -> None:
    chosen, chances = np.empty(len(features), np.int32), np.empty(len(features))
    for i, u in enumerate(people):
        size = look_from(context, view, u, np.bool_(False))
        count = propose(context, view, shortlist, u, size, chosen)
        describe(context, view, u, size, chosen[:count], features)
        look_away(context, view, u, size)
        apply(network, features[:count], chances)
        keep_candidates(quota, u, chosen[:count], chances[:count], kept.targets[i], kept.scores[i])


@kernel
def _collect(
    context: Context,
    view: View,
    shortlist: Quota,
    newcomers: bool,
    people: np.ndarray,
    pairs: np.ndarray,
    features: np.ndarray,
) -> int:
    at, width = 0, len(features) // max(len(people), 1)
    for u in people:
        size = look_from(context, view, u, newcomers)
        count = propose(context, view, shortlist, u, size, pairs[1, at : at + width])
        describe(context, view, u, size, pairs[1, at : at + count], features[at:])
        look_away(context, view, u, size)
        pairs[0, at : at + count] = u
        at += count
    return at


@kernel
def _describe_pairs(
    context: Context, view: View, sources: np.ndarray, targets: np.ndarray, features: np.ndarray
) -> None:
    start = 0
    for end in range(1, len(sources) + 1):
        u = sources[start]
        if end == len(sources) or sources[end] != u:
            size = look_from(context, view, u, np.bool_(False))
            describe(context, view, u, size, targets[start:end], features[start:])
            look_away(context, view, u, size)
            start = end
