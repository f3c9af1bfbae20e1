"""Compare methods on a graph, several times over, and sum the repeats up."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from pydantic import model_validator

from unbubble.algorithms.inference import METHODS
from unbubble.algorithms.predictors import make_predictor
from unbubble.errors import UnbubbleError
from unbubble.graph import Graph
from unbubble.graph.attribute.checks import require_usable
from unbubble.jobs.evaluate import protocols, replay
from unbubble.jobs.evaluate.methods import with_method
from unbubble.jobs.results.comparison import Comparison, CurvePoint, Row, Spread
from unbubble.jobs.suggest.fitting import reranker_of
from unbubble.jobs.suggest.resources import require_room
from unbubble.runtime.progress import step
from unbubble.settings import Settings
from unbubble.settings.declared import Evaluating
from unbubble.settings.validation import Strict

_LINK_PROTOCOLS = {"ranking": protocols.ranking, "paper": protocols.paper}


class Plan(Evaluating, Strict):
    @model_validator(mode="after")
    def _fits_the_protocol(self) -> Self:
        inference = self.protocol == "inference"
        for name in ("predictors", "post_processors") if inference else ("methods", "shares"):
            if getattr(self, name):
                raise ValueError(
                    f"the {self.protocol} protocol takes no {name.replace('_', '-')}. Leave that "
                    "out, or choose the protocol "
                    + ("ranking or paper" if inference else "inference")
                )
        if self.protocol == "replay" and "repeats" in self.model_fields_set:
            raise ValueError("history is replayed once, so leave `repeats` out")
        return self


def evaluate(graph: Graph, settings: Settings, plan: Plan) -> Comparison:
    """Run every predictor with every post-processor, or else every inference method."""
    for attribute in graph.protected:
        require_usable(attribute, mixing=False)
    shared: dict[str, Any] = {"protocol": plan.protocol, "repeats": plan.repeats}
    if plan.protocol == "inference":
        return Comparison(**shared, curve=_inference_curve(graph, settings, plan))
    if plan.protocol == "replay":
        predictors = list(dict.fromkeys(plan.predictors or [settings.predictor]))
        fairness = list(dict.fromkeys(plan.post_processors or ["off", settings.fairness]))
        _check_methods(graph, settings, predictors, fairness)
        rows = rows_of(replay.measured(graph, settings, predictors, fairness))
        return Comparison(protocol="replay", repeats=1, top_k=settings.top_k, rows=rows)
    usual = ["off", "greedy", settings.fairness] if graph.protected else ["off"]
    predictors = list(dict.fromkeys(plan.predictors or ["adamic-adar", settings.predictor]))
    fairness = list(dict.fromkeys(plan.post_processors or usual))
    _check_methods(graph, settings, predictors, fairness)
    measured: list[protocols.Measured] = []
    for repeat in range(plan.repeats):
        with step(f"Repeat {repeat + 1} of {plan.repeats}"):
            seeded = settings.changed({"seed": (settings.seed + repeat) % 2**32})
            measured += _LINK_PROTOCOLS[plan.protocol](graph, seeded, predictors, fairness)
    top_k = settings.top_k if plan.protocol == "ranking" else None
    return Comparison(**shared, top_k=top_k, rows=rows_of(measured))


def rows_of(measured: Iterable[protocols.Measured]) -> list[Row]:
    """Sum up each method's repeats."""
    repeats = defaultdict(list)
    for one in measured:
        repeats[one.predictor, one.fairness].append(one)
    return [
        Row(
            predictor=" or ".join(dict.fromkeys(run.ran for run in runs)),
            asked=predictor,
            fairness=fairness,
            accuracy=_spreads([run.accuracy for run in runs]),
            attributes={
                name: _spreads([run.attributes[name] for run in runs])
                for name in runs[0].attributes
            },
        )
        for (predictor, fairness), runs in repeats.items()
    ]


def _spreads(runs: Sequence[protocols.Figures]) -> dict[str, Spread]:
    return {name: Spread.of(np.array([run[name] for run in runs], float)) for name in runs[0]}


def _check_methods(
    graph: Graph, settings: Settings, predictors: list[str], fairness: list[str]
) -> None:
    """Refuse a faulty method now, and not after the others have run."""
    for label in predictors:
        chosen = with_method(settings, "predictor", label)
        make_predictor(chosen.predictor, 0, **chosen.predictor_options)
        require_room(graph.n, graph.edges.size, chosen)
    for label in fairness:
        reranker_of(with_method(settings, "fairness", label))


def _inference_curve(graph: Graph, settings: Settings, plan: Plan) -> list[CurvePoint]:
    from unbubble.algorithms.inference.curve import auc_by_share

    methods = list(dict.fromkeys(plan.methods or METHODS))
    shares = sorted(set(plan.shares)) or [0.1, 0.2, 0.5, 0.9]
    curve = []
    for attribute in graph.protected:
        with step("Inferring hidden values"):
            points = auc_by_share(graph, attribute, methods, shares, plan.repeats, settings.seed)
        curve += [
            CurvePoint(
                attribute=attribute.name,
                method=point.method,
                share=point.share,
                auc=Spread(mean=point.mean, spread=point.spread if plan.repeats > 1 else None),
            )
            for point in points
        ]
    if not curve:
        raise UnbubbleError(
            "Too few people declared a value to test on. Evaluate on a larger graph, or at a "
            "lower labelled share."
        )
    return curve
