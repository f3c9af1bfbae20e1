"""The feedback loop: suggest, let people accept, add the new links, and suggest again."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from pydantic import field_validator

from unbubble.algorithms.lists.fatigue import SHAPE, Fatigue, learn, strata_of, tally_of
from unbubble.algorithms.lists.impressions import Impressions
from unbubble.algorithms.measures.segregation import segregation_of
from unbubble.algorithms.simulation.acceptance import MODELS, Acceptance
from unbubble.algorithms.simulation.audience import Audience
from unbubble.graph import Edges, Graph
from unbubble.jobs.results.simulation import RotationEffect, Round, Scenario, Simulation
from unbubble.jobs.statistics.estimates import cross_share
from unbubble.jobs.suggest import Recommendation, recommend, rerank, score
from unbubble.runtime.progress import step, track
from unbubble.settings import Settings
from unbubble.settings.declared import Simulating
from unbubble.settings.kinds import one_of
from unbubble.settings.validation import Strict

_BASELINE = {
    "predictor": "adamic-adar",
    "predictor_options": {},
    "fairness": "off",
    "fairness_options": {},
    "infer": "off",
    "infer_options": {},
    "store_inferred": False,
}


class Plan(Simulating, Strict):
    _known = field_validator("acceptance")(one_of(*MODELS).function)


def simulate(graph: Graph, settings: Settings, plan: Plan) -> Simulation:
    """Run Adamic-Adar, and a whole run at `settings`, in every round of every scenario."""
    model = MODELS[plan.acceptance](graph, plan.acceptance_rate, settings.seed)
    baseline = settings.changed(_BASELINE)
    theirs = list(_histories(model, recommend(model.start, baseline), baseline, plan))
    first = recommend(model.start, settings)
    ours = list(_histories(model, first, settings, plan))
    return Simulation(
        acceptance=plan.acceptance,
        statement=str(model),
        predictor=settings.predictor,
        fairness=settings.fairness,
        numeric=[attribute.name for attribute in graph.protected if attribute.numeric],
        scenarios=[
            Scenario(cross_acceptance=cross, adamic_adar=baseline, unbubble=fair)
            for cross, baseline, fair in zip(plan.cross_acceptance, theirs, ours, strict=True)
        ],
        rotation=compare_rotation(
            model, first, plan.rounds, plan.fatigue, plan.cross_acceptance[0]
        ),
    )


def _histories(
    model: Acceptance, first: Recommendation, settings: Settings, plan: Plan
) -> Iterator[list[Round]]:
    for cross in plan.cross_acceptance:
        graph = model.start
        history = [_measured(0, graph, graph)]
        with step(f"Simulating {settings.predictor} at cross-group acceptance {cross:g}"):
            for number in track(range(1, plan.rounds + 1), plan.rounds):
                made = first if number == 1 else recommend(graph, settings)
                pairs = made.suggestions.pairs.simple(directed=graph.directed)
                accepted = model.accepts(graph, pairs, cross)
                dismissed = graph.excluded.joined(pairs.take(~accepted)).simple(directed=False)
                graph = replace(_linked(graph, pairs.take(accepted)), excluded=dismissed)
                history.append(_measured(number, graph, model.start))
        yield history


def compare_rotation(
    model: Acceptance, first: Recommendation, rounds: int, fatigue: float, cross: float
) -> RotationEffect:
    """Go on from a first run's lists with rotation and without, among people who tire."""
    audiences = [Audience(model, fatigue, cross) for _ in range(2)]
    with step("Simulating lists with and without rotation"):
        off, _ = _repeating(audiences[0], first, rounds, rotating=False)
        on, found = _repeating(audiences[1], first, rounds, rotating=True)
    return RotationEffect(
        fatigue=fatigue, statement=str(audiences[0]), off=off, on=on, **found._asdict()
    )


def _repeating(
    audience: Audience, first: Recommendation, rounds: int, *, rotating: bool
) -> tuple[list[Round], Fatigue]:
    """Score with one model night after night, as a job does between fits."""
    model, graph = first.model, first.suggestions.graph
    start, impressions, tally = graph, Impressions(), np.zeros(SHAPE, int)
    history = [_measured(0, graph, start)]
    for day in track(range(1, rounds + 1), rounds):
        lists = rerank(model, *score(model, graph)).lists
        pairs = lists.pairs()
        graph = _linked(graph, pairs.take(audience.accepts(graph, pairs)))
        history.append(_measured(day, graph, start))
        if rotating:
            strata = strata_of(lists.scores[lists.filled], calibrated=True)
            impressions, shown = impressions.shown(pairs, strata, day)
            impressions, taken = impressions.bounded(model.reranker.goal.k).answered(graph)
            tally += tally_of(np.append(shown.cells, taken.cells))
            graph = replace(graph, discounts=impressions.discounts(learn(tally).discount))
    return history, learn(tally)


def _linked(graph: Graph, accepted: Edges) -> Graph:
    """Add the accepted pairs as the newest links, prompted and unweighted."""
    old = graph.edges if graph.events is None else graph.events
    new = accepted.simple(directed=graph.directed)
    edges = old.joined(new)
    if old.weights is not None:
        edges = edges._replace(weights=np.append(old.weights, np.full(new.size, np.nan)))
    if old.times is not None:
        now = np.nextafter(np.nanmax(old.times, initial=0), np.inf)
        edges = edges._replace(times=np.append(old.times, np.full(new.size, now)))
    prompted = graph.prompted.joined(new).simple(directed=graph.directed)
    return replace(graph.with_edges(edges), prompted=prompted)


def _measured(number: int, graph: Graph, start: Graph) -> Round:
    values = {a.name: segregation_of(graph, a.declared_only()).value for a in graph.protected}
    new = graph.edges.take(~start.outgoing.contains(*graph.edges[:2]))
    shares = {a.name: cross_share(a.declared_only(), new) for a in graph.protected}
    return Round(round=number, accepted=new.size, modularity=values, cross_share=shares)
