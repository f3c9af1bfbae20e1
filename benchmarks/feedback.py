"""A simulated month of a job in service: python -m benchmarks.feedback GRAPH [ATTRIBUTE]

The newest tenth of a real graph's links arrive unaided, a share each night. People also accept some
suggestions that they would never have found. The last run's own figures are then set beside what
its lists achieve on the links that arrive next, with prompted links known and with them ignored.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from benchmarks.datasets import load
from benchmarks.harness import print_markdown
from unbubble.algorithms.holdout import feedback
from unbubble.connector.builder import concatenated
from unbubble.graph import NO_EDGES, Edges, Graph
from unbubble.jobs.suggest import recommend
from unbubble.settings import Settings

START, END, ACCEPTED_FOR_EACH_UNAIDED = 0.86, 0.96, 2


def month(whole: Graph, settings: Settings, nights: int) -> Graph:
    """Return the graph at the end, with the links that the job took to be prompted."""
    rng, events = np.random.default_rng(0), whole.events
    dawns = np.quantile(whole.edges.times, np.linspace(START, END, nights + 1), method="lower")
    graph, caused = whole.before(dawns[0]), NO_EDGES
    for dawn, dusk in pairwise(dawns):
        result = recommend(graph, settings)
        listed = result.suggestions.pairs._replace(weights=result.suggestions.columns["score"])
        unaided = events.take((events.times >= dawn) & (events.times < dusk))
        wanted = ACCEPTED_FOR_EACH_UNAIDED * (END - START) * whole.edges.size / nights
        chances = np.sqrt(listed.weights)
        clicked = listed.take(rng.random(listed.size) < wanted * chances / chances.sum())
        clicked = Edges(*clicked[:2], times=rng.uniform(dawn, dusk, clicked.size))
        later = graph.with_edges(concatenated([graph.events, unaided, clicked]))
        taken = listed.take(later.outgoing.contains(*listed[:2]))
        new, recall = later.edges.size - graph.edges.size, result.summary.recall.value
        found = feedback.prompted(later, taken, feedback.expectation(listed.weights), new, recall)
        caused = caused.joined(found).simple(directed=False)
        graph = replace(later, prompted=caused)
    return graph


def table(whole: Graph, settings: Settings, nights: int) -> Iterator[list[str]]:
    yield ["Prompted links", "Recall reported", "True", "Fairness cost reported", "True"]
    graph = month(whole, settings, nights)
    start, stop = np.quantile(whole.edges.times, [END, END + 0.02], method="lower")
    links = whole.edges.take((whole.edges.times >= start) & (whole.edges.times < stop))
    present = (graph.degrees[links.sources] > 0) & (graph.degrees[links.targets] > 0)
    links = links.take(present & ~graph.outgoing.contains(*links[:2]))
    ahead = links.rows(graph.n, directed=False)
    for label, known in ("Known", graph), ("Ignored", replace(graph, prompted=NO_EDGES)):
        result = recommend(known, settings)
        made, summary = result.suggestions, result.summary
        fair, plain = (ahead.contains(*pairs[:2]).sum() for pairs in (made.pairs, made.plain))
        yield [
            label,
            summary.recall.text(".3f"),
            f"{fair / (2 * links.size):.3f}",
            summary.accuracy_loss.text(".1%"),
            f"{1 - fair / plain:.1%}",
        ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graph")
    parser.add_argument("protected", nargs="*")
    parser.add_argument("--predictor", default="learned")
    parser.add_argument("--nights", type=int, default=30)
    given = parser.parse_args()
    graph = load(given.graph, *given.protected, time="timestamp")
    fairness = "modred" if given.protected else "off"
    settings = Settings(protected=given.protected, predictor=given.predictor, fairness=fairness)
    print_markdown(table(graph, settings, given.nights))
