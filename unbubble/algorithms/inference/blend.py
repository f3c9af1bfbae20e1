"""Calibrate one method, or weigh several, on declared values that each was not shown."""

from dataclasses import dataclass
from itertools import chain

import numpy as np
from threadpoolctl import threadpool_limits

from unbubble.algorithms.inference.base import Estimate, Labels, Solver
from unbubble.algorithms.inference.calibration import ENOUGH_FOR_MOMENTS, Calibration, Scale
from unbubble.algorithms.inference.quality import Quality, assess
from unbubble.runtime.progress import track

_FOLDS = 10
_CHECKS = 5
_FEWEST_TO_ASSESS = 10
# Folds stop once this many people are held out, which is plenty for a handful of weights.
_ENOUGH_PEOPLE = 3_000
_MOST_PEOPLE = 20_000
_MOST_CELLS = 200_000
_LEAST_WEIGHT = 1e-3
_TOLL = 0.5


@dataclass(frozen=True, eq=False, repr=False)
class Blend:
    estimate: Estimate
    """Calibrated."""
    shares: dict[str, float]
    """Each member's part in the result; they sum to 1."""
    quality: Quality | None
    """None when too few declared values could be held out."""


def blend(members: dict[str, Solver], labels: Labels, seed: int) -> Blend:
    """Fit one calibration over all members' held-out scores, and apply it to their full fits.

    The first member always has some weight. The others pay a toll that grows as the noise in the
    evidence does, with the root of the number of people, so they join only when they clearly help.
    """
    folds = _folds(labels, np.random.default_rng(seed))
    truth = labels.values[np.concatenate(folds)]
    finals, scales, tried, converged = [], [], [], True
    for solve in track(members.values(), len(members)):
        final = solve(labels)
        scores, settled = _held_out(solve, labels, folds, final.identity)
        finals.append(final)
        tried.append(scores)
        scales.append(Scale.of(np.vstack([scores, final.identity[labels.wanted]]), labels))
        converged &= final.converged and settled

    scored = ~np.isnan(tried).all(axis=(0, 2))
    features = np.array([list(s.features(t[scored])) for s, t in zip(scales, tried, strict=True)])
    owner = np.repeat(np.arange(len(members)), features.shape[1])
    features = np.concatenate(features)
    with threadpool_limits(1):
        calibration = _fit(features, truth[scored], labels, owner)
        quality = _cross_validate(features, truth[scored], labels, owner)

    values = calibration.apply(
        chain.from_iterable(s.features(f.identity) for s, f in zip(scales, finals, strict=True))
    )
    sizes = np.sqrt(np.square(features).sum(axis=(1, 2))) + 1e-9
    parts = np.bincount(owner, calibration.weights * sizes)
    unreached = [np.isnan(f.identity[:, 0]) for f, p in zip(finals, parts, strict=True) if p > 0]
    values[np.all(unreached, axis=0)] = np.nan
    shares = dict(zip(members, (parts / parts.sum()).tolist(), strict=True))
    return Blend(Estimate(values, converged, finals[0].preference), shares, quality)


def _folds(labels: Labels, rng: np.random.Generator) -> list[np.ndarray]:
    """Deal the rows of `labels.values` like cards, so that each fold has the same mix."""
    count, classes = labels.values.shape
    strata = labels.values[:, 0] if labels.numeric else labels.values.argmax(axis=1)
    order = np.lexsort((rng.permutation(count), strata))
    most = min(_MOST_PEOPLE, max(_MOST_CELLS // classes, 200))
    hands = min(count, max(_FOLDS, count // most + 1))
    needed = -(-min(_ENOUGH_PEOPLE, most) * hands // count)
    return [order[hand::hands] for hand in rng.permutation(hands)[:needed]]


def _held_out(
    solve: Solver, labels: Labels, folds: list[np.ndarray], final: np.ndarray
) -> tuple[np.ndarray, bool]:
    """Score each fold's people without their labels, on the scale of the final fit."""
    scores, converged = [], True
    for fold in folds:
        estimate = solve(labels.hiding(fold))
        raw, converged = estimate.identity[labels.people[fold]], converged and estimate.converged
        # Fewer labels shift and stretch raw scores. Undeclared people, whom both fits score, show
        # by how much.
        both = labels.wanted & ~np.isnan(estimate.identity[:, 0] + final[:, 0])
        if both.sum() >= ENOUGH_FOR_MOMENTS:
            here, there = Scale.of(estimate.identity[both], labels), Scale.of(final[both], labels)
            raw = there.centre + (raw - here.centre) * np.clip(there.spread / here.spread, 0.5, 2)
        scores.append(raw)
    return np.vstack(scores), converged


def _fit(features: np.ndarray, truth: np.ndarray, labels: Labels, owner: np.ndarray) -> Calibration:
    floors = np.zeros(len(owner))
    floors[0] = _LEAST_WEIGHT
    tolls = (owner > 0) * _TOLL * np.sqrt(len(truth) + 1)
    return Calibration.fit(features, truth, labels, floors, tolls)


def _cross_validate(
    features: np.ndarray, truth: np.ndarray, labels: Labels, owner: np.ndarray
) -> Quality | None:
    """Assess the calibration too on people that it was not fitted to."""
    if len(truth) < _FEWEST_TO_ASSESS:
        return None
    predicted, base = np.empty(truth.shape), np.empty(truth.shape)
    for first in range(_CHECKS):
        # Each fold lists its people class by class, so a stride takes a fair mix.
        rows = slice(first, None, _CHECKS)
        others, their_truth = np.delete(features, rows, axis=1), np.delete(truth, rows, axis=0)
        predicted[rows] = _fit(others, their_truth, labels, owner).apply(features[:, rows])
        # The baseline is the same map with nothing to go on, so that offsets alone earn no credit.
        blind = _fit(0 * others[:1], their_truth, labels, owner[:1])
        base[rows] = blind.apply(0 * features[:1, rows])
    return assess(truth, predicted, base, numeric=labels.numeric)
