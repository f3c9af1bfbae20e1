"""Calibrated equalised odds (Pleiss et al. 2017), over same-group and cross-group pairs.

This is the PEO baseline of Masrour et al. (2020). On labelled examples, each kind of pair has

    cost = (1 - w) * mean(score | no link) + w * mean(1 - score | link)

The kind that is served better has a random share of its scores replaced by its base rate, just
enough to make the two costs equal. That equalises errors; it does not aim at Q, and may raise it.

Departures: scores are calibrated over all pairs, not for each kind. Several attributes are taken in
turn, and numbers by quartile. Only declared values count, since a score at the base rate would
give an inferred one away. The cost is O(pairs).
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from unbubble.algorithms.fairness.baseline import Baseline
from unbubble.algorithms.fairness.scored_pairs import Checked, Decision, ScoredPairs
from unbubble.algorithms.holdout.trials import Trial
from unbubble.algorithms.lists.discounts import Discounts
from unbubble.algorithms.lists.pool import PINNED, Pool
from unbubble.errors import UnbubbleError
from unbubble.graph import Edges, Graph
from unbubble.graph.attribute import UNKNOWN, Attribute
from unbubble.graph.hashing import pair_draws
from unbubble.runtime.blocks import map_rows

_FIRST_STREAM = 20


class Mix(NamedTuple):
    """The kind of pair whose scores are withheld, how often, and what replaces them."""

    same_group: bool = False
    share: float = 0.0
    base_rate: float = 0.0


@dataclass(frozen=True)
class EqualizedOdds(Baseline):
    miss_weight: float = 0.5
    """w: 1 equalises false negatives alone, and 0 false positives alone."""
    mixes: tuple[Mix, ...] = field(default=(), kw_only=True)

    def __post_init__(self) -> None:
        if not 0 <= self.miss_weight <= 1:
            raise UnbubbleError(f"`miss_weight` is {self.miss_weight}. Use one from 0 to 1.")

    def tuned(self, trials: Sequence[Trial]) -> Self:
        samples = [trial.examples(self.goal.seed) for trial in trials]
        sources, targets, scores, labels = map(np.concatenate, zip(*samples, strict=True))
        checked = Checked(Edges(sources, targets), scores, labels)
        return super().tuned(trials)._fitted(trials[0].pool.graph, checked)

    def adjusted(self, pool: Pool) -> np.ndarray:
        discounts = Discounts.of(pool.graph)

        def work(rows: np.ndarray) -> tuple[np.ndarray]:
            targets, scores = pool.targets[rows], pool.scores[rows].ravel()
            pairs = Edges(pool.people[rows].repeat(targets.shape[1]), targets.ravel())
            # A base rate replaces the chance, and must be discounted as that was.
            weights = discounts.at(*pairs[:2])
            fair = weights * self.fair_scores(pool, pairs, scores / weights)
            return (np.where(scores == PINNED, PINNED, fair).reshape(targets.shape),)

        return map_rows(work, np.arange(len(pool.people)), local=True)[0]

    def fair_scores(self, pool: Pool, pairs: Edges, scores: np.ndarray) -> np.ndarray:
        return self._mixed(pool.graph, pairs, scores)

    def decide(self, scored: ScoredPairs) -> Decision:
        fitted = self._fitted(scored.graph, scored.checked)
        return scored.decided_by(fitted._mixed(scored.graph, scored.pairs, scored.scores))

    def _fitted(self, graph: Graph, checked: Checked) -> Self:
        fitted = replace(self, mixes=())
        for attribute in graph.protected:
            scores = fitted._mixed(graph, checked.pairs, checked.scores)
            mix = self._mix(attribute, checked._replace(scores=scores))
            fitted = replace(fitted, mixes=(*fitted.mixes, mix))
        return fitted

    def _mix(self, attribute: Attribute, checked: Checked) -> Mix:
        costs, rates, w = [], [], self.miss_weight
        for same_group in False, True:
            kind = _of_kind(attribute, checked.pairs, same_group)
            scores, labels = checked.scores[kind], checked.labels[kind].astype(float)
            if not 0 < labels.sum() < len(labels):
                return Mix()
            alarms, misses = (
                np.average(scores, weights=1 - labels),
                np.average(1 - scores, weights=labels),
            )
            costs.append((1 - w) * alarms + w * misses)
            rates.append(float(labels.mean()))
        better = int(np.argmin(costs))
        room = (1 - w) * rates[better] + w * (1 - rates[better]) - costs[better]
        share = min((max(costs) - costs[better]) / room, 1) if room > 0 else 0
        return Mix(bool(better), float(share), rates[better])

    def _mixed(self, graph: Graph, pairs: Edges, scores: np.ndarray) -> np.ndarray:
        for index, mix in enumerate(self.mixes):
            drawn = pair_draws(graph, *pairs[:2], self.goal.seed, _FIRST_STREAM + index) < mix.share
            attribute = graph.protected[index]
            seen = Edges(pairs.sources, graph.seen_as(attribute, pairs.targets))
            kind = _of_kind(attribute, seen, mix.same_group)
            scores = np.where(drawn & kind, mix.base_rate, scores)
        return scores


def _of_kind(attribute: Attribute, pairs: Edges, same_group: bool) -> np.ndarray:
    first, second = (attribute.bands[0][end] for end in pairs[:2])
    return (first != UNKNOWN) & (second != UNKNOWN) & ((first == second) == same_group)
