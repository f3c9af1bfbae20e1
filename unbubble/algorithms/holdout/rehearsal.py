"""Rehearse a run: hide edges, make candidates from the rest, and see which of them were links."""

import math
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np

from unbubble.algorithms.fairness.base import Reranker
from unbubble.algorithms.holdout.sample import choose_sample, links_of, padded
from unbubble.algorithms.holdout.splits import REHEARSAL_SHARE, Split, hide_edges
from unbubble.algorithms.holdout.trials import FEWEST_HITS, Trial
from unbubble.algorithms.holdout.windows import windows
from unbubble.algorithms.lists.calibration import Calibration
from unbubble.algorithms.lists.candidates import NOBODY, Candidates, Quota
from unbubble.algorithms.lists.discounting import discounted
from unbubble.algorithms.lists.pool import Pool
from unbubble.algorithms.predictors.base import LinkPredictor, Scorer
from unbubble.graph import NO_EDGES, Graph
from unbubble.runtime.blocks import map_rows

# A small graph is rehearsed several times over, or the noise in Q would exceed Q itself.
_HIDDEN_WANTED, _MOST_FOLDS = 20_000, 8
# A larger pool is most of a run's memory, and keeps its chances to seven digits.
_MOST_DOUBLES = 1 << 24


@dataclass(frozen=True, eq=False)
class Rehearsal:
    predictor: LinkPredictor
    """With what it learned from the tuning links."""
    calibration: Calibration
    tuning: list[Trial]
    held_out: list[Trial]
    """The same pools, against the hidden links that nothing was fitted or tuned on."""
    enough: bool
    """False when the graph is too small for its hidden links to steer the re-ranker, or
    to measure what it does."""

    @property
    def steering(self) -> list[Trial]:
        """The trials to tune the re-ranker on. They have no links unless there are enough."""
        if self.enough:
            return self.tuning
        return [Trial(pool, NO_EDGES.rows(pool.graph.n, directed=True)) for pool, _ in self.tuning]


def plan_splits(graph: Graph, predictor: LinkPredictor) -> list[Split]:
    """Return windows of the graph's history, or else random folds. Those that report come first."""
    wanted = math.ceil(_HIDDEN_WANTED / (REHEARSAL_SHARE * graph.edges.size + 1))
    folds = 1 if predictor.costly else min(wanted, _MOST_FOLDS)
    return windows(graph, predictor.seed, folds) or hide_edges(graph, predictor.seed, folds)


def rehearse(splits: list[Split], predictor: LinkPredictor, reranker: Reranker) -> Rehearsal:
    predictor, scorers = predictor.rehearse([split.training for split in splits])
    splits, k = [split for split in splits if split.reports], reranker.goal.k
    sample = choose_sample(splits[0].graph, sum(s.hidden.size for s in splits))
    pools = [_raw_pool(s, reranker.quota(s.graph), sample) for s in islice(scorers, len(splits))]
    examples = (
        Trial(pool, split.training.links).examples(split.seed)[2:]
        for split, pool in zip(splits, pools, strict=True)
    )
    calibration = Calibration.fit(*map(np.concatenate, zip(*examples, strict=True)))
    tuning, held_out, hits = [], [], 0
    for split, raw in zip(splits, pools, strict=True):
        pool = _calibrated(raw, calibration)
        tuning.append(Trial(pool, links_of(split.training.links, sample)))
        held_out.append(Trial(pool, links_of(split.held_out, sample)))
        hits += tuning[-1].taken(pool.targets[:, :k]).size
        if sample is not None:
            pool.scores[pool.targets == NOBODY] = 0
            pool.targets[:, :k] = padded(pool.graph, sample, pool.targets[:, :k])
    enough = min(hits, sum(len(trial.links.indices) for trial in held_out)) >= FEWEST_HITS
    return Rehearsal(predictor, calibration, tuning, held_out, enough)


def make_pool(scorer: Scorer, quota: Quota, calibration: Calibration) -> Pool:
    if scorer.graph.n * quota.width <= _MOST_DOUBLES:
        pool = _calibrated(_raw_pool(scorer, quota), calibration)
    else:
        work = partial(_rounded_chances, scorer, quota, calibration)
        pool = Pool(scorer.graph, *map_rows(work, scorer.graph.locality_order))
    return discounted(pool, scorer, quota, calibration)


def _rounded_chances(
    scorer: Scorer, quota: Quota, calibration: Calibration, people: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    targets, scores = scorer.block(quota, people)
    return targets, calibration(scores).astype(np.float32)


def _raw_pool(scorer: Scorer, quota: Quota, sample: np.ndarray | None = None) -> Pool:
    if sample is None:
        return Pool(scorer.graph, *scorer.candidates(quota))
    # Friends share candidates, whose rows are then still in the cache.
    order = scorer.graph.locality_order
    rows = np.searchsorted(sample, order[np.isin(order, sample)])
    targets, scores = map_rows(partial(_block_of, scorer, quota, sample), rows)
    return Pool(scorer.graph, targets, scores, sample)


def _block_of(scorer: Scorer, quota: Quota, sample: np.ndarray, rows: np.ndarray) -> Candidates:
    return scorer.block(quota, sample[rows])


def _calibrated(pool: Pool, calibration: Calibration) -> Pool:
    """Turn raw scores into chances, in place: they can fill much of the memory."""

    def work(rows: np.ndarray) -> tuple[()]:
        pool.scores[rows] = calibration(pool.scores[rows])
        return ()

    map_rows(work, np.arange(len(pool.scores)), local=True)
    return pool
