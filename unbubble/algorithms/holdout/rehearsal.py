"""Rehearse a run: hide edges, make candidates from the rest, and see which of them were links."""

import math
from dataclasses import dataclass
from itertools import islice

import numpy as np

from unbubble.algorithms.fairness.base import Reranker
from unbubble.algorithms.holdout.splits import REHEARSAL_SHARE, Split, hide_edges
from unbubble.algorithms.holdout.trials import FEWEST_HITS, Trial
from unbubble.algorithms.holdout.windows import windows
from unbubble.algorithms.lists.calibration import Calibration
from unbubble.algorithms.lists.candidates import NOBODY, Candidates, Quota
from unbubble.algorithms.lists.discounting import discounted
from unbubble.algorithms.lists.pool import Pool
from unbubble.algorithms.predictors.base import LinkPredictor, Scorer
from unbubble.graph import Graph
from unbubble.graph.hashing import sample_people
from unbubble.runtime.blocks import map_rows

# A small graph is rehearsed several times over, or the noise in Q would exceed Q itself.
_HIDDEN_WANTED, _MOST_FOLDS = 20_000, 8
_CALIBRATION_PAIRS = 2_000_000


@dataclass(frozen=True, eq=False)
class Rehearsal:
    predictor: LinkPredictor
    """With what it learned from the tuning links."""
    calibration: Calibration
    tuning: list[Trial]
    held_out: list[Trial]
    """The same pools, against the hidden links that nothing was fitted or tuned on."""
    enough: bool
    """False when the graph is too small for its hidden links to steer the re-ranker."""


def plan_splits(graph: Graph, predictor: LinkPredictor) -> list[Split]:
    """Return windows of the graph's history, or else random folds. Those that report come first."""
    wanted = math.ceil(_HIDDEN_WANTED / (REHEARSAL_SHARE * graph.edges.size + 1))
    folds = 1 if predictor.costly else min(wanted, _MOST_FOLDS)
    return windows(graph, predictor.seed, folds) or hide_edges(graph, predictor.seed, folds)


def rehearse(splits: list[Split], predictor: LinkPredictor, reranker: Reranker) -> Rehearsal:
    predictor, scorers = predictor.rehearse([split.training for split in splits])
    splits = [split for split in splits if split.reports]
    found = [s.candidates(reranker.quota(s.graph)) for s in islice(scorers, len(splits))]
    samples = [_labelled(split, rows) for split, rows in zip(splits, found, strict=True)]
    calibration = Calibration.fit(*map(np.concatenate, zip(*samples, strict=True)))
    tuning, held_out, hits = [], [], 0
    for split, rows in zip(splits, found, strict=True):
        pool = _calibrated(split.graph, rows, calibration)
        tuning.append(Trial(pool, split.training.links))
        held_out.append(Trial(pool, split.held_out))
        hits += split.training.links.contains_rows(rows.targets[:, : reranker.goal.k]).sum()
    return Rehearsal(predictor, calibration, tuning, held_out, hits >= FEWEST_HITS)


def make_pool(scorer: Scorer, quota: Quota, calibration: Calibration) -> Pool:
    pool = _calibrated(scorer.graph, scorer.candidates(quota), calibration)
    return discounted(pool, scorer, quota, calibration)


def _calibrated(graph: Graph, rows: Candidates, calibration: Calibration) -> Pool:
    """Turn candidates into a pool, in place: they can fill much of the memory."""

    def work(people: np.ndarray) -> tuple[()]:
        rows.scores[people] = calibration(rows.scores[people])
        return ()

    map_rows(work, np.arange(graph.n), local=True)
    return Pool(graph, rows.targets, rows.scores)


def _labelled(split: Split, rows: Candidates) -> tuple[np.ndarray, np.ndarray]:
    """Return the raw scores of the labelled candidates, and which were links."""
    people = sample_people(split.graph, _CALIBRATION_PAIRS // rows.targets.shape[1], split.seed)
    place, column = np.nonzero(rows.targets[people] != NOBODY)
    sources = people[place]
    targets = rows.targets[sources, column]
    labelled = split.training.is_labelled(sources, targets)
    formed = split.training.links.contains(sources, targets)
    return rows.scores[sources, column][labelled], formed[labelled]
