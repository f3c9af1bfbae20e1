"""Measure a finished set of lists, on the hidden links that no fitting or tuning has seen."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from unbubble.algorithms.fairness.base import Reranker
from unbubble.algorithms.holdout.rehearsal import Rehearsal
from unbubble.algorithms.holdout.splits import HIDDEN_SHARE, REHEARSAL_SHARE, TUNING_SHARE
from unbubble.algorithms.holdout.trials import FEWEST_ACCEPTED, FEWEST_HITS, Outcome, play
from unbubble.algorithms.measures.segregation import Segregation, segregation, segregation_of
from unbubble.graph import Edges, Graph
from unbubble.graph.attribute import Attribute
from unbubble.jobs.results.summary import (
    AttributeFigures,
    CurvePoint,
    Estimate,
    GroupFigures,
    Mixing,
)
from unbubble.jobs.statistics.estimates import around, as_modred, exposure, recall, share
from unbubble.jobs.statistics.small_counts import ReportedGroups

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
        measured = REHEARSAL_SHARE * len(trials) * (1 - TUNING_SHARE)
        return cls(plain, fair, variants, hidden, HIDDEN_SHARE / measured, rehearsal.enough)

    def recall(self, outcome: Outcome) -> Estimate:
        if (hidden := self.hidden.sum()) < FEWEST_HITS:
            return Estimate()
        return share(outcome.total, hidden, outcome.graph.ends_of_a_link)

    def overall(self) -> dict[str, Any]:
        return {
            "rehearsed": self.enough,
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
        own, chance = (accepted.error(outcome.accepted, clustered=x) for x in (True, False))
        error = math.sqrt(own**2 + chance**2 / self.future)
        gain = max(self.plain.segregation(attribute).value - accepted.value, 0)
        return around(accepted.value, error, _FLATTERY * gain)

    def accepted_modred(
        self, outcome: Outcome, attribute: Attribute, today: Segregation
    ) -> Estimate:
        return as_modred(today, self.q_accepted(outcome, attribute))


def attribute_figures(
    graph: Graph, index: int, evidence: Evidence, reranker: Reranker, plain: Edges, fair: Edges
) -> AttributeFigures:
    """Describe one protected attribute, given the pairs suggested without and with fairness."""
    attribute = graph.protected[index].declared_only()
    today, accepted = (
        segregation_of(graph, attribute),
        evidence.q_accepted(evidence.fair, attribute),
    )
    together = graph.edges.joined(fair.simple(directed=graph.directed))
    after = segregation(attribute, together, directed=graph.directed).value
    cells = ReportedGroups.of(attribute)
    steps = [evidence.plain, *evidence.variants]
    steps.insert(1 + len(evidence.variants) // 2, evidence.fair)
    return AttributeFigures(
        name=attribute.name,
        numeric=attribute.numeric,
        **cells.coverage(graph.protected[index])._asdict(),
        q_before=today.value,
        differs_from_chance=today.differs_from_chance,
        q_after=after,
        modred=today.modred(after),
        q_accepted=accepted.value,
        q_accepted_low=accepted.low,
        accepted_modred=as_modred(today, accepted),
        plain_accepted_modred=evidence.accepted_modred(evidence.plain, attribute, today),
        target=reranker.goal.targets[index],
        strength=reranker.strength(index),
        bound=reranker.bound(index),
        curve=[
            CurvePoint(
                recall=evidence.recall(outcome).value,
                accepted_modred=evidence.accepted_modred(outcome, attribute, today).value,
            )
            for outcome in steps
        ],
        groups=_groups(cells, evidence, plain, fair),
        mixing=Mixing(
            groups=cells.names,
            links=cells.mixing(graph.edges, both_ways=not graph.directed),
            plain=cells.mixing(plain),
            suggested=cells.mixing(fair),
        ),
    )


def inference_notes(evidence: Evidence) -> list[str]:
    """Give the figure that tuning aimed with, where it differs from the declared one reported."""
    notes = []
    # The rehearsal's own inferences, which know nothing of its hidden links.
    rehearsed = evidence.fair.graph
    for attribute in rehearsed.protected:
        if attribute.placed.sum() > attribute.known.sum():
            today = segregation_of(rehearsed, attribute)
            figure = evidence.accepted_modred(evidence.fair, attribute, today)
            notes.append(
                f"Counting inferred values too, accepted modred by {attribute.name} is "
                f"{figure.text()}. Re-ranking aims with this figure, so pairs who both declared "
                "can overshoot the target."
            )
    return notes


def _groups(
    cells: ReportedGroups, evidence: Evidence, plain: Edges, fair: Edges
) -> list[GroupFigures]:
    people, hidden = cells.sizes, cells.total(evidence.hidden)
    found = partial(recall, repeats=evidence.fair.graph.ends_of_a_link)
    recalls = (map(found, cells.total(o.hits), hidden) for o in (evidence.fair, evidence.plain))
    columns = (*recalls, exposure(cells, fair), exposure(cells, plain))
    return [
        GroupFigures(
            name=name, people=int(size), recall=a, plain_recall=b, exposure=c, plain_exposure=d
        )
        for name, size, a, b, c, d in zip(cells.names, people, *columns, strict=True)
    ]
