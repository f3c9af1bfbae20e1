"""The feedback loop: suggest, let people accept, add the new links, and suggest again."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from pydantic import field_validator

from unbubble.algorithms.measures.segregation import segregation_of
from unbubble.algorithms.simulation.acceptance import MODELS, Acceptance
from unbubble.graph import Edges, Graph
from unbubble.jobs.results.simulation import Round, Scenario, Simulation
from unbubble.jobs.suggest import recommend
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
    theirs, ours = (
        _histories(model, system, plan) for system in (settings.changed(_BASELINE), settings)
    )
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
    )


def _histories(model: Acceptance, settings: Settings, plan: Plan) -> Iterator[list[Round]]:
    def suggestions(graph: Graph) -> Edges:
        return recommend(graph, settings).suggestions.pairs.simple(directed=graph.directed)

    first = suggestions(model.start)
    for cross in plan.cross_acceptance:
        graph = model.start
        history = [_measured(0, graph, graph)]
        with step(f"Simulating {settings.predictor} at cross-group acceptance {cross:g}"):
            for number in track(range(1, plan.rounds + 1), plan.rounds):
                pairs = first if number == 1 else suggestions(graph)
                graph = _answered(graph, pairs, model.accepts(graph, pairs, cross))
                history.append(_measured(number, graph, model.start))
        yield history


def _answered(graph: Graph, pairs: Edges, accepted: np.ndarray) -> Graph:
    """Add the accepted pairs as the newest links, prompted and unweighted, and dismiss the rest."""
    old, new = graph.edges if graph.events is None else graph.events, pairs.take(accepted)
    edges = old.joined(new)
    if old.weights is not None:
        edges = edges._replace(weights=np.append(old.weights, np.full(new.size, np.nan)))
    if old.times is not None:
        now = np.nextafter(np.nanmax(old.times, initial=0), np.inf)
        edges = edges._replace(times=np.append(old.times, np.full(new.size, now)))
    dismissed = graph.excluded.joined(pairs.take(~accepted)).simple(directed=False)
    prompted = graph.prompted.joined(new).simple(directed=graph.directed)
    return replace(graph.with_edges(edges), excluded=dismissed, prompted=prompted)


def _measured(number: int, graph: Graph, start: Graph) -> Round:
    values = {a.name: segregation_of(graph, a.declared_only()).value for a in graph.protected}
    return Round(round=number, accepted=graph.edges.size - start.edges.size, modularity=values)
