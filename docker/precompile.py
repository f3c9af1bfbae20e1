"""Compile the kernels of the default job into the installed package, by running it on toy graphs.

They are made for a family of processors, and not for this one. Where the image runs on a processor
outside that family, they are passed over and compiled anew.
"""

import os
import platform

os.environ["NUMBA_CPU_NAME"] = "x86-64-v3" if platform.machine() == "x86_64" else "generic"
os.environ["NUMBA_CPU_FEATURES"] = ""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from unbubble.algorithms.lists.standing import Standing
from unbubble.algorithms.model import Model
from unbubble.algorithms.predictors import TIMED_PREDICTORS
from unbubble.algorithms.predictors.learned import Learned
from unbubble.algorithms.simulation.synthetic import generate, generate_application
from unbubble.graph import Edges, Graph
from unbubble.graph.attribute import Attribute
from unbubble.graph.rules import Rules
from unbubble.jobs.suggest import recommend, score
from unbubble.jobs.suggest.renewal import renew
from unbubble.settings import Settings

PEOPLE = 600


def graphs() -> Iterator[Graph]:
    """Yield the barest graph and the richest, each without time and with it."""
    rng, bare, rich = np.random.default_rng(0), generate(PEOPLE), generate_application(PEOPLE)

    def timed(rows: Edges) -> Edges:
        return rows._replace(times=rng.random(rows.size)).by_time()

    rich = replace(
        rich.with_edges(rich.edges._replace(weights=rng.random(rich.edges.size))),
        directed=True,
        properties=bare.properties,
        excluded=bare.edges.take(slice(0, None, 100)).simple(directed=False),
        rules=Rules(rich.attribute("tenant").codes, *rng.random((2, PEOPLE)) < 0.9),
        signals={"MESSAGED": Edges(*(end[::2].copy() for end in rich.edges[:2]))},
    )
    three = Attribute.from_values("group", [[*"abc", None][u % 4] for u in range(PEOPLE)])
    rich = rich.protecting([*rich.protected, three, replace(bare.attribute("age"), name="years")])
    for graph in (replace(bare, properties=()), rich):
        yield graph
        signals = {kind: timed(rows) for kind, rows in graph.signals.items()}
        yield replace(graph.with_edges(timed(graph.edges)), signals=signals)


def two_nights(graph: Graph, predictor: str) -> None:
    names = [attribute.name for attribute in graph.protected]
    infer = "off" if graph.protected[0].known.all() else "decoupled"
    settings = Settings.model_validate({"protected": names, "predictor": predictor, "infer": infer})
    first = recommend(graph, settings)
    model, lists = Model.from_json(first.model.to_json()), first.suggestions
    pairs = lists.pairs._replace(weights=1 / lists.columns["rank"])
    standing = Standing(pairs, dict(lists.columns), np.zeros(graph.n, int))
    seen = lists.pairs.take(lists.pairs.sources % 5 == 0).simple(directed=True)
    discounts = Edges(*seen[:2], np.full(seen.size, 0.5))
    later = replace(lists.graph, discounts=discounts, control=np.arange(graph.n) % 10 == 0)
    for graph in (lists.graph, later):
        renew(standing, model, *score(model, graph), settings)


if __name__ == "__main__":
    for graph in graphs():
        # The default falls back on a plain predictor where one does better.
        recent = TIMED_PREDICTORS if graph.events is not None else ()
        for predictor in ("learned", *Learned.alternatives, *recent):
            two_nights(graph, predictor)
