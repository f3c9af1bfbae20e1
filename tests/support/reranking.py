"""Small inputs for re-rankers: graphs of every kind, and given pairs on them."""

from dataclasses import replace

import numpy as np

from unbubble.algorithms.holdout.examples import take
from unbubble.algorithms.holdout.sampling import paper_split
from unbubble.algorithms.simulation.synthetic import generate
from unbubble.graph import Edges
from unbubble.graph.attribute import Attribute
from unbubble.jobs.score import predict
from unbubble.settings import Settings


def graph_of(kind, n=300):
    graph = generate(n, undeclared=0.2)
    gender, age = graph.protected[0], graph.attribute("age")
    cohort = Attribute.from_values("cohort", np.nan_to_num(age.numbers) // 8)
    if kind == "directed":
        arcs = graph.edges.joined(graph.edges.take(np.arange(0, graph.edges.size, 2)).reversed())
        graph = replace(graph, directed=True).with_edges(arcs)
    protected = {"numeric": (age,), "several": (gender, cohort, age)}.get(kind, (gender,))
    return replace(graph, protected=protected, properties=())


def settings_of(graph, **changes):
    names = [attribute.name for attribute in graph.protected]
    return Settings(**{"protected": names, "predictor": "resource-allocation"} | changes)


def task_of(graph, seed=0):
    """Return a training graph, examples to learn from, and examples to test on."""
    rest, examples = paper_split(graph, seed, hidden_share=0.7)
    labelled = np.arange(len(examples.labels)) % 3 == 0
    return rest, take(examples, labelled), take(examples, ~labelled)


def scored_pairs_of(graph):
    rest, labelled, tested = task_of(graph)
    return predict(rest, settings_of(graph), Edges(*tested[:2]), labelled).scored
