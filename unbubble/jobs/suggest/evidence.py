"""Measure a tuned method on the hidden links that no fitting or tuning has seen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from unbubble.algorithms.fairness.base import Reranker
from unbubble.algorithms.holdout.rehearsal import Rehearsal
from unbubble.algorithms.holdout.sample import links_as_pairs
from unbubble.algorithms.holdout.splits import HIDDEN_SHARE, REHEARSAL_SHARE, TUNING_SHARE
from unbubble.algorithms.holdout.trials import FEWEST_ACCEPTED, FEWEST_HITS, Outcome, Trial, play
from unbubble.algorithms.measures.crossing import across, counted, distances
from unbubble.algorithms.measures.segregation import Segregation
from unbubble.graph.attribute import Attribute
from unbubble.jobs.results.summary import Estimate, Replay
from unbubble.jobs.statistics.baselines import against_baselines
from unbubble.jobs.statistics.estimates import around, as_modred, share
from unbubble.jobs.statistics.small_counts import enough

# A rehearsal overstates what re-ranking gains by about this share: see REHEARSAL_SHARE.
_FLATTERY = 0.1


@dataclass(frozen=True, eq=False)
class Evidence:
    """What the rehearsal showed. It outlives the rehearsal's candidates, which are large."""

    plain: Outcome
    fair: Outcome
    choices: list[tuple[Reranker, Outcome]]
    """What other settings would give, from the weakest up, with those in force among them."""
    hidden: np.ndarray
    """For each person, how many hidden links there were to find."""
    ceilings: list[tuple[int, int]]
    """For each attribute, the most hits between groups: among the candidates, and of all."""
    future: float
    """A tenth of the graph's links, as a multiple of the hidden links measured on."""
    enough: bool
    """False when too few hidden links were found to tune on, or to judge fairness by."""
    replay: Replay | None = None

    @classmethod
    def gather(cls, rehearsal: Rehearsal, reranker: Reranker, choices: list[Reranker]) -> Self:
        trials, k = rehearsal.held_out, reranker.goal.k
        plain = play(trials, lambda pool: pool.top(k))
        hidden = np.sum([np.diff(links.indptr) for _, links in trials], axis=0).astype(np.int32)
        choices = choices if rehearsal.enough else [reranker]
        played = [(choice, play(trials, choice.rank, choice.cap)) for choice in choices]
        fair = next(outcome for choice, outcome in played if choice is reranker)
        ceilings = _ceilings(trials, k)
        graph, measured = plain.graph, REHEARSAL_SHARE * len(trials) * (1 - TUNING_SHARE)
        if graph.events is not None:
            measured = (hidden.sum() + 1) / (graph.ends_of_a_link * graph.edges.size + 1)
        else:
            measured *= len(trials[0].pool.people) / graph.n
        future, replay = HIDDEN_SHARE / measured, against_baselines(trials, fair, plain, k)
        return cls(plain, fair, played, hidden, ceilings, future, rehearsal.enough, replay)

    def recall(self, outcome: Outcome) -> Estimate:
        if (hidden := self.hidden.sum()) < FEWEST_HITS:
            return Estimate()
        return share(outcome.total, hidden, outcome.graph.ends_of_a_link)

    def overall(self) -> dict[str, Any]:
        return {
            "rehearsed": bool(self.enough),
            "on_history": self.plain.graph.events is not None,
            "replay": self.replay,
            "recall": self.recall(self.fair),
            "plain_recall": self.recall(self.plain),
            "accuracy_loss": around(*self.fair.loss(self.plain)) if self.enough else Estimate(),
        }

    def q_accepted(self, outcome: Outcome, attribute: Attribute) -> Estimate:
        """Estimate it, with an interval for what the next tenth more links would show."""
        accepted = outcome.segregation(attribute)
        if not self.enough or accepted.links < FEWEST_ACCEPTED:
            return Estimate()
        # The estimate's own error, and the chance in which links the same people form next.
        own, chance = (accepted.error(outcome.links, clustered=x) for x in (True, False))
        error = math.sqrt(own**2 + chance**2 / self.future)
        gain = max(self.plain.segregation(attribute).value - accepted.value, 0)
        return around(accepted.value, error, _FLATTERY * gain)

    def accepted_modred(
        self, outcome: Outcome, attribute: Attribute, today: Segregation
    ) -> Estimate:
        return as_modred(today, self.q_accepted(outcome, attribute))

    def crossing(self, outcome: Outcome, attribute: Attribute) -> Estimate:
        """Estimate the share of links between groups, or their mean gap, as `q_accepted` does."""
        links = counted(attribute, outcome.links)
        if not self.enough or links.size < FEWEST_ACCEPTED:
            return Estimate()
        each, plainly = (
            distances(attribute, counted(attribute, x.links)) for x in (outcome, self.plain)
        )
        mean = each.mean()
        chance = np.square(each - mean).sum()
        by_person = np.bincount(np.append(*links[:2]), np.tile(each - mean, 2))
        variance = max(np.square(by_person).sum() - chance, chance) + chance / self.future
        if attribute.numeric:
            found = around(mean, math.sqrt(variance) / links.size)
        else:
            found = share(each.sum(), links.size, variance / chance if chance else 1)
        gain = max(mean - plainly.mean(), 0) if len(plainly) else 0
        return Estimate(
            value=mean, low=max((found.low or 0) - _FLATTERY * gain, 0), high=found.high
        )

    def gained(self, outcome: Outcome, attribute: Attribute) -> Estimate:
        """Estimate the hits between groups that are gained, as a share of all plain hits."""
        plain, ends = self.plain, self.plain.graph.ends_of_a_link
        has, had = (across(attribute, x.taken).sources for x in (outcome, plain))
        if not self.enough or not enough(max(len(has), len(had)) / ends):
            return Estimate()
        change = np.bincount(np.append(has, had), np.repeat([1, -1], [len(has), len(had)]))
        error = math.sqrt(ends * (np.square(change).sum() + (outcome is not plain)))
        return around(change.sum() / plain.total, error / plain.total)


def _ceilings(trials: Sequence[Trial], k: int) -> list[tuple[int, int]]:
    """Count what a re-ranker that knew the hidden links could put in lists of k."""
    attributes = [attribute.declared_only() for attribute in trials[0].pool.graph.protected]
    most = np.zeros((len(attributes), 2), int)
    for trial in trials if attributes else ():
        findable = trial.taken(trial.pool.targets), links_as_pairs(trial.links)
        most += [
            [np.bincount(across(a, x).sources).clip(max=k).sum() for x in findable]
            for a in attributes
        ]
    return list(map(tuple, most.tolist()))
