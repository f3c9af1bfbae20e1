"""Rehearse a run: hide edges, make candidates from the rest, and see which of them were links."""

import math
from dataclasses import dataclass

import numpy as np

from unbubble.algorithms.blocks import map_rows
from unbubble.algorithms.calibration import Calibration
from unbubble.algorithms.fairness.base import Reranker
from unbubble.algorithms.holdout import REHEARSAL_SHARE, Split, hide_edges, sample_people
from unbubble.algorithms.lists import Pool
from unbubble.algorithms.predictors.base import LinkPredictor, Scorer
from unbubble.algorithms.sieve import NOBODY, Candidates, Sieve
from unbubble.algorithms.trials import FEWEST_HITS, Trial
from unbubble.graph import Graph

# A small graph is rehearsed several times over, or the noise in Q would exceed Q itself.
_HIDDEN_WANTED, _MOST_FOLDS = 20_000, 8
_CALIBRATION_PAIRS = 2_000_000


@dataclass(frozen=True, eq=False)
class Rehearsal:
    calibration: Calibration
    tuning: list[Trial]
    held_out: list[Trial]
    """The same pools, against the hidden links that nothing was fitted or tuned on."""
    enough: bool
    """False when the graph is too small for its hidden links to steer the re-ranker."""


def plan_splits(graph: Graph, predictor: LinkPredictor) -> list[Split]:
    wanted = math.ceil(_HIDDEN_WANTED / (REHEARSAL_SHARE * graph.edges.size + 1))
    return hide_edges(graph, predictor.seed, 1 if predictor.costly else min(wanted, _MOST_FOLDS))


def rehearse(
    splits: list[Split], predictor: LinkPredictor, reranker: Reranker, k: int
) -> Rehearsal:
    scorers = predictor.rehearse([split.lesson for split in splits])
    found = [scorer.candidates(reranker.sieve(scorer.graph)) for scorer in scorers]
    samples = [_labelled(split, rows) for split, rows in zip(splits, found, strict=True)]
    calibration = Calibration.fit(*map(np.concatenate, zip(*samples, strict=True)))
    tuning, held_out, hits = [], [], 0
    for split, rows in zip(splits, found, strict=True):
        pool = _calibrated(split.graph, rows, calibration)
        tuning.append(Trial(pool, split.lesson.links))
        held_out.append(Trial(pool, split.held_out))
        hits += split.lesson.links.contains_rows(rows.targets[:, :k]).sum()
    return Rehearsal(calibration, tuning, held_out, hits >= FEWEST_HITS)


def make_pool(scorer: Scorer, sieve: Sieve, calibration: Calibration) -> Pool:
    return _calibrated(scorer.graph, scorer.candidates(sieve), calibration)


def _calibrated(graph: Graph, rows: Candidates, calibration: Calibration) -> Pool:
    """Turn candidates into a pool, in place: they can fill much of the memory."""

    def work(people: np.ndarray) -> tuple[()]:
        rows.scores[people] = calibration(rows.scores[people])
        return ()

    map_rows(work, np.arange(graph.n), local=True)
    return Pool(graph, rows.targets, rows.scores)


def _labelled(split: Split, rows: Candidates) -> tuple[np.ndarray, np.ndarray]:
    """Return the raw scores of the candidates that the lesson covers, and which were links."""
    people = sample_people(split.graph, _CALIBRATION_PAIRS // rows.targets.shape[1], split.seed)
    place, column = np.nonzero(rows.targets[people] != NOBODY)
    sources = people[place]
    targets = rows.targets[sources, column]
    taught = split.lesson.teaches(sources, targets)
    return rows.scores[sources, column][taught], split.lesson.links.contains(sources, targets)[
        taught
    ]
