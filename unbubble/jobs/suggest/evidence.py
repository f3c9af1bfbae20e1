"""Measure a tuned method on the hidden links that no fitting or tuning has seen."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from unbubble.algorithms.fairness.base import Reranker
from unbubble.algorithms.holdout.rehearsal import Rehearsal
from unbubble.algorithms.holdout.splits import HIDDEN_SHARE, REHEARSAL_SHARE, TUNING_SHARE
from unbubble.algorithms.holdout.trials import FEWEST_ACCEPTED, FEWEST_HITS, Outcome, play
from unbubble.algorithms.measures.segregation import Segregation
from unbubble.graph.attribute import Attribute
from unbubble.jobs.results.summary import (
    Estimate,
)
from unbubble.jobs.statistics.estimates import around, as_modred, share

# A rehearsal overstates what re-ranking gains by about this share: see REHEARSAL_SHARE.
_FLATTERY = 0.1


@dataclass(frozen=True, eq=False)
class Evidence:
    """What the rehearsal showed. It outlives the rehearsal's candidates, which are large."""

    plain: Outcome
    fair: Outcome
    variants: list[Outcome]
    hidden: np.ndarray
    """For each person, how many hidden links there were to find."""
    future: float
    """A tenth of the graph's links, as a multiple of the hidden links measured on."""
    enough: bool
    """False when too few hidden links were found to tune on, or to judge fairness by."""

    @classmethod
    def gather(cls, rehearsal: Rehearsal, reranker: Reranker) -> Self:
        trials = rehearsal.held_out
        plain = play(trials, lambda pool: pool.top(reranker.goal.k))
        hidden = np.sum([np.diff(links.indptr) for _, links in trials], axis=0)
        fair, *variants = (play(trials, r.rank, r.cap) for r in [reranker, *reranker.variants()])
        graph, measured = plain.graph, REHEARSAL_SHARE * len(trials) * (1 - TUNING_SHARE)
        if graph.events is not None:
            measured = (hidden.sum() + 1) / (graph.ends_of_a_link * graph.edges.size + 1)
        return cls(plain, fair, variants, hidden, HIDDEN_SHARE / measured, rehearsal.enough)

    def recall(self, outcome: Outcome) -> Estimate:
        if (hidden := self.hidden.sum()) < FEWEST_HITS:
            return Estimate()
        return share(outcome.total, hidden, outcome.graph.ends_of_a_link)

    def overall(self) -> dict[str, Any]:
        return {
            "rehearsed": bool(self.enough),
            "on_history": self.plain.graph.events is not None,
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
