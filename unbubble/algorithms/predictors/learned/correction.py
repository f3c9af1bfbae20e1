"""Learn what signals and memberships add, from hidden links and from people made new again."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice

import numpy as np

from unbubble.algorithms.holdout.newcomers import as_newcomers
from unbubble.algorithms.holdout.splits import TrainingSet, unaided
from unbubble.algorithms.lists.candidates import Quota
from unbubble.algorithms.predictors.affinity.types import Types
from unbubble.algorithms.predictors.base import Scorer
from unbubble.algorithms.predictors.learned.affinities import CorrectedScorer, Correction, Describer
from unbubble.algorithms.predictors.learned.descent import train
from unbubble.algorithms.predictors.learned.losses import LogLoss
from unbubble.algorithms.predictors.learned.scorer import LinkScorer
from unbubble.graph import Graph
from unbubble.graph.hashing import pair_draws
from unbubble.runtime.blocks import map_blocks

_MOST_SETS = 8
# How many hidden links are learned from, how many links of newcomers, and in how many turns.
_LINKS, _NEWCOMER_LINKS, _MOST_TURNS = 30_000, 15_000, 6
# For each person with a link to find, how many are taken who have none.
_IDLE = 0.5
_PEOPLE, _PAIRS, _SHUFFLE = 24, 25, 26
# The features are whitened less than those of links, as few pairs have any of the rarer ones.
_NOISE = 10


def rehearse_correction(
    training_sets: Sequence[TrainingSet],
    scorers: Iterator[LinkScorer],
    fit: Callable[[Graph], LinkScorer],
    seed: int,
) -> tuple[Correction | None, Iterator[Scorer]]:
    """Return the correction, if any type is relevant, and each set's scorer with it applied.

    `scorers` know the links alone, and `fit` gives such a scorer for any other graph.
    """
    newest = training_sets[0]
    graph = newest.graph
    if not graph.signals and not graph.memberships:
        return None, scorers
    links = graph.edges.take(unaided(graph) & newest.is_labelled(*graph.edges[:2]))
    if not any(types := Types.relevant(graph, links)):
        return None, scorers
    first = list(islice(scorers, _MOST_SETS))
    correction = _learned(types, training_sets, first, fit, seed)
    # Each scorer is let go once it is handed on.
    scorers = chain((first.pop(0) for _ in range(len(first))), scorers)
    return correction, (CorrectedScorer.of(scorer, correction) for scorer in scorers)


def _learned(
    types: Types,
    training_sets: Sequence[TrainingSet],
    scorers: Sequence[LinkScorer],
    fit: Callable[[Graph], LinkScorer],
    seed: int,
) -> Correction:
    everyone, parts = np.arange(training_sets[0].graph.n, dtype=np.int32), []
    for turn, (training, scorer) in enumerate(zip(training_sets, scorers, strict=False)):
        parts.append(_rows(types, training, scorer, everyone, _LINKS / len(scorers), turn))
    for turn, (training, people) in enumerate(_newcomer_sets(training_sets[0])):
        scorer = fit(training.graph)
        parts.append(_rows(types, training, scorer, people, _NEWCOMER_LINKS, _MOST_SETS + turn))
    draws, features, *columns = map(np.concatenate, zip(*parts, strict=True))
    parts.clear()
    order = np.argsort(draws, kind="stable")
    loss = _OffsetLoss(*(column[order].astype(np.float32) for column in columns))
    return Correction(types, train(features.take(order, axis=0), loss, seed))


def _newcomer_sets(training: TrainingSet) -> Iterator[tuple[TrainingSet, np.ndarray]]:
    links = 0
    for turn in range(_MOST_TURNS):
        if links < _NEWCOMER_LINKS:
            newcomers, people = as_newcomers(training, turn)
            links += len(newcomers.links.indices)
            yield newcomers, people


def _rows(
    types: Types,
    training: TrainingSet,
    scorer: LinkScorer,
    people: np.ndarray,
    links: float,
    turn: int,
) -> tuple[np.ndarray, ...]:
    """Return for sampled pairs a place in the shuffle, features, label, weight and offset."""
    graph, seed = training.graph, training.seed + turn
    linked = np.diff(training.links.indptr) > 0
    idle_share = min(_IDLE * linked.sum() / max(len(people) - linked.sum(), 1), 1)
    shares = np.where(linked, 1, idle_share)
    draws = pair_draws(graph, people, people, seed, _PEOPLE) * len(training.links.indices)
    people = people[draws < links * shares[people]]
    # The more types, the more candidates and features, so the fewer of the non-links are kept.
    kept = 1 / (1 + 2 * sum(map(len, types)))
    work = partial(_sampled, Describer(scorer, types.affinities(graph)), training, kept, seed)
    sources, targets, odds, features, labels = map_blocks(work, people)
    weights = 1 / shares[sources]
    # Sets hide different shares of a person's links, which is not for the network to explain.
    expected = np.sum(weights * np.where(labels, 1, 1 / kept) * odds / (1 + odds))
    offsets = np.log(odds / kept * (labels.sum() + 1) / (expected + 1))
    places = pair_draws(graph, sources, targets, seed, _SHUFFLE, ordered=True)
    return places, features, labels, weights, offsets


def _sampled(
    describer: Describer, training: TrainingSet, share: float, seed: int, people: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Describe the links among these people's candidates, and a share of the others."""
    pairs, closest = describer.shortlists(Quota.top(0), people)
    labels = training.links.contains(*pairs[:2])
    kept = labels | (pair_draws(training.graph, *pairs[:2], seed, _PAIRS) < share)
    kept &= training.is_labelled(*pairs[:2])
    return *describer.described(pairs.take(kept), closest), labels[kept]


@dataclass(frozen=True, eq=False)
class _OffsetLoss(LogLoss):
    """The log loss of weighted rows, each with a logit that the network's is added to."""

    weights: np.ndarray
    offsets: np.ndarray

    @property
    def odds(self) -> float:
        return 1.0

    @property
    def noise(self) -> float:
        return _NOISE * super().noise

    def slopes(self, logits: np.ndarray, rows: slice) -> np.ndarray:
        return self.weights[rows] * super().slopes(logits + self.offsets[rows], rows)
