"""The price list: what each of several settings gives on links that it was not tuned on.

Each row is tuned as a run with its settings would be, so that run gives the row again.

The recommended row is the cheapest that meets every target, if it gives up at most a
tenth of the hits. Otherwise it is the best bargain, where a link between groups is worth four hits.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from unbubble.algorithms.fairness.base import Reranker
from unbubble.algorithms.fairness.lambda_search import BUDGET, NO_EVIDENCE, POOR_VALUE, ROOM
from unbubble.algorithms.holdout.trials import FEWEST_HITS, Outcome
from unbubble.algorithms.measures.crossing import counted
from unbubble.algorithms.measures.segregation import Segregation
from unbubble.graph.attribute import Attribute
from unbubble.jobs.results.summary import Price, Purchase, WorstOff
from unbubble.jobs.statistics.estimates import around
from unbubble.jobs.statistics.small_counts import ReportedGroups
from unbubble.jobs.suggest.evidence import Evidence
from unbubble.settings import Settings

_MODEST_LOSS, _HITS_A_CROSSING = 0.1, 4


class Declared(NamedTuple):
    """One attribute as figures are given by it."""

    attribute: Attribute
    today: Segregation
    reported: ReportedGroups


def price_list(evidence: Evidence, attributes: list[Declared], settings: Settings) -> list[Price]:
    if not evidence.enough or settings.fairness == "off":
        return []
    off: dict[str, Any] = {"fairness": "off"}
    if settings.fairness_options:
        off["fairness_options"] = {}
    rows = [_price(evidence, attributes, evidence.plain, off, ())] + [
        _price(evidence, attributes, outcome, _settings(choice, settings), choice.bounds)
        for choice, outcome in evidence.choices
    ]
    # Inferred values are steered too, though only declared ones are measured.
    taken, steered = evidence.plain.taken, evidence.plain.graph.protected
    scales = [
        counted(a, taken).size / max(counted(a.declared_only(), taken).size, 1) for a in steered
    ]
    best = recommended(rows[1:], scales)
    return [row.model_copy(update={"recommended": row is best}) for row in rows]


def recommended(rows: list[Price], scales: list[float]) -> Price:
    """Choose among rows, cheapest first. Each attribute's gain counts so many times."""

    def loss(row: Price) -> float:
        return row.accuracy_loss.value or 0

    def bargain(row: Price) -> float:
        gains = (
            scale * (one.gained.value or 0)
            for one, scale in zip(row.attributes, scales, strict=True)
            if one.bound not in (NO_EVIDENCE, POOR_VALUE)
        )
        return _HITS_A_CROSSING * sum(gains) - loss(row)

    for row in rows:
        met = {one.bound for one in row.attributes}.isdisjoint({BUDGET, ROOM, None})
        if met and loss(row) <= _MODEST_LOSS:
            return row
    return max(rows, key=bargain)


def _settings(choice: Reranker, settings: Settings) -> dict[str, Any]:
    options = choice.options
    goal = options.pop("goal")
    if not choice.bounds:
        return {"fairness": settings.fairness, "fairness_options": options}
    targets = dict(zip(settings.protected, goal.targets, strict=True))
    target = goal.targets[0] if len(set(goal.targets)) == 1 else targets
    return {"max_accuracy_loss": goal.max_loss, "target_modred": target}


def _price(
    evidence: Evidence,
    attributes: list[Declared],
    outcome: Outcome,
    settings: dict[str, Any],
    bounds: tuple[str, ...],
) -> Price:
    is_plain = outcome is evidence.plain
    purchases = [
        Purchase(
            name=attribute.name,
            crossing=evidence.crossing(outcome, attribute),
            gained=evidence.gained(outcome, attribute),
            accepted_modred=evidence.accepted_modred(outcome, attribute, today),
            bound=bounds[index] if bounds else None,
        )
        for index, (attribute, today, _) in enumerate(attributes)
    ]
    groups = [] if is_plain else _losses(outcome, evidence.plain, attributes)
    return Price(
        settings=settings,
        current=outcome is evidence.fair,
        recommended=False,
        recall=evidence.recall(outcome),
        accuracy_loss=around(0, 0) if is_plain else around(*outcome.loss(evidence.plain)),
        worst_off=max(groups, key=lambda group: group.accuracy_loss.value or 0, default=None),
        attributes=purchases,
    )


def _losses(outcome: Outcome, plain: Outcome, attributes: list[Declared]) -> Iterator[WorstOff]:
    """Yield what each group gives up, where it had enough hits to tell."""
    people = np.flatnonzero(outcome.hits + plain.hits)
    for attribute, _, reported in attributes:
        for code, name in enumerate(reported.names):
            members = people[reported.codes[people] == code]
            if plain.hits[members].sum() >= FEWEST_HITS:
                loss = around(*outcome.loss(plain, members))
                yield WorstOff(attribute=attribute.name, group=name, accuracy_loss=loss)
