"""Measure a finished set of lists, on the hidden links that no fitting or tuning has seen."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from unbubble.algorithms.fairness.base import Reranker
from unbubble.algorithms.holdout import TUNING_SHARE
from unbubble.algorithms.lists import Lists, Pool
from unbubble.algorithms.measures.segregation import modred, segregation, segregation_of
from unbubble.algorithms.padding import pad
from unbubble.algorithms.trials import Outcome, Trial, play
from unbubble.attribute import Attribute
from unbubble.graph import Edges, Graph
from unbubble.jobs.cells import Cells
from unbubble.jobs.summary import AttributeFigures, CurvePoint, Estimate, GroupFigures, Mixing

_Z = 1.96


@dataclass(frozen=True, eq=False)
class Evidence:
    """What the rehearsal showed. It outlives the rehearsal's candidates, which are large."""

    plain: Outcome
    fair: Outcome
    variants: list[Outcome]
    hidden: np.ndarray
    """For each person, how many hidden links there were to find."""
    night_share: float
    """The size of one whole split's hidden links, as a multiple of those measured on."""

    @classmethod
    def gather(cls, trials: list[Trial], reranker: Reranker) -> Self:
        def padded(rank: Callable[[Pool], Lists], cap: int) -> Outcome:
            def full_lists(pool: Pool) -> Lists:
                lists = rank(pool)
                return lists._replace(targets=pad(pool.graph, lists.targets, cap))

            return play(trials, full_lists)

        plain = padded(lambda pool: pool.top(reranker.goal.k), 0)
        hidden = sum(
            (np.diff(links.indptr) for _, links in trials if links is not None),
            np.zeros(len(plain.hits)),
        )
        fair, *variants = (padded(one.rank, one.cap) for one in [reranker, *reranker.variants()])
        measured = len(trials) * (1 if trials[0].links is None else 1 - TUNING_SHARE)
        return cls(plain, fair, variants, hidden, 1 / measured)

    def overall(self) -> dict[str, Any]:
        hidden, had = self.hidden.sum(), self.plain.total
        kept = self.fair.total / had if had else math.nan
        # The two rankings share most hits, so the error comes from the people whose hits differ.
        spread = math.sqrt(2 * ((self.fair.hits - kept * self.plain.hits) ** 2).sum()) / (had or 1)
        return {
            "recall": _share(self.fair.total, hidden),
            "plain_recall": _share(had, hidden),
            "accuracy_loss": _around(1 - kept, spread),
        }

    def accepted_modred(self, outcome: Outcome, attribute: Attribute, today: float) -> Estimate:
        """Estimate it, with an interval for what one more split's worth of links would show."""
        accepted, pairs = outcome.segregation(attribute), outcome.accepted
        if not accepted.links or not today:
            return Estimate()
        # A pair's cost is also its influence on Q, which gives the standard error.
        influence = accepted.cost(pairs.sources, pairs.targets) ** 2 * pairs.weights
        variance = influence.sum() / accepted.links**2 * (1 + 1 / self.night_share)
        return _around(modred(today, accepted.value), math.sqrt(variance) / abs(today))


def attribute_figures(
    graph: Graph, index: int, evidence: Evidence, reranker: Reranker, plain: Edges, fair: Edges
) -> AttributeFigures:
    """Describe one protected attribute, given the pairs suggested without and with fairness."""
    attribute = graph.protected[index].declared_only()
    today = segregation_of(graph, attribute).value
    together = graph.edges.joined(fair.simple(directed=graph.directed))
    after = segregation(attribute, together, directed=graph.directed).value
    hidden, cells = evidence.hidden.sum(), Cells.of(attribute)
    steps = [evidence.plain, *evidence.variants]
    steps.insert(1 + len(evidence.variants) // 2, evidence.fair)
    return AttributeFigures(
        name=attribute.name,
        numeric=attribute.numeric,
        declared=int(attribute.known.sum()),
        declined=int(attribute.declined.sum()),
        inferred=int(graph.protected[index].placed.sum() - attribute.known.sum()),
        q_before=today,
        q_after=after,
        modred=modred(today, after),
        q_accepted=evidence.fair.segregation(attribute).value,
        accepted_modred=evidence.accepted_modred(evidence.fair, attribute, today),
        plain_accepted_modred=evidence.accepted_modred(evidence.plain, attribute, today),
        target=reranker.goal.targets[index],
        strength=reranker.strength(index),
        bound=reranker.bound(index),
        curve=[
            CurvePoint(
                recall=outcome.total / hidden if hidden else None,
                accepted_modred=modred(today, outcome.segregation(attribute).value),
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


def _groups(cells: Cells, evidence: Evidence, plain: Edges, fair: Edges) -> list[GroupFigures]:
    n = len(cells.codes)
    people, hidden = cells.total(np.ones(n)), cells.total(evidence.hidden)

    def recall(outcome: Outcome) -> list[Estimate]:
        return list(map(_share, cells.total(outcome.hits), hidden))

    def exposure(pairs: Edges) -> list[Estimate]:
        shown = np.bincount(pairs.targets, minlength=n)
        mean = cells.total(shown) / people
        variance = np.maximum(cells.total(shown**2) / people - mean**2, 0)
        return list(map(_around, mean, np.sqrt(variance / people)))

    columns = (recall(evidence.fair), recall(evidence.plain), exposure(fair), exposure(plain))
    return [
        GroupFigures(
            name=name, people=int(size), recall=a, plain_recall=b, exposure=c, plain_exposure=d
        )
        for name, size, a, b, c, d in zip(cells.names, people, *columns, strict=True)
    ]


def _around(value: float, error: float) -> Estimate:
    return Estimate(value=value, low=value - _Z * error, high=value + _Z * error)


def _share(hits: float, total: float) -> Estimate:
    """Return a proportion with Wilson's interval, counting a link and its mirror image as one."""
    if not total:
        return Estimate()
    share, pull = hits / total, _Z**2 / (total / 2)
    half = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = ((share + pull / 2 + side * half) / (1 + pull) for side in (-1, 1))
    return Estimate(value=share, low=max(low, 0), high=min(high, 1))
