"""Score one person again with a job's stored model, on the graph as it is now."""

from dataclasses import replace
from typing import Any

import numpy as np

from unbubble.algorithms.fairness.randomized_response import randomized
from unbubble.connector.neo4j.database import Database
from unbubble.connector.neo4j.reader import read_graph
from unbubble.connector.neo4j.refresh.neighborhood import Key
from unbubble.connector.neo4j.runs import last_run
from unbubble.connector.neo4j.standing_lists import read_standing_lists
from unbubble.errors import UnbubbleError
from unbubble.graph import Graph
from unbubble.jobs.experiment.assignment import assigned
from unbubble.jobs.explain.ranking import at_the_cap, why_not_ranked
from unbubble.jobs.nightly.model import StoredModel, digest
from unbubble.jobs.nightly.refresher import Published
from unbubble.jobs.nightly.rotation import with_discounts
from unbubble.jobs.suggest.groups import infer_groups
from unbubble.settings.config import Job

MOST_READ_WHOLE = 50_000
"""People and links. So small a graph takes no longer than a neighbourhood, and is exact."""


def why_not_listed(
    database: Database, name: str, job: Job, a: Key, b: Key, *, capped: bool
) -> dict[str, Any]:
    """Return what keeps an allowed pair out. `capped` says whether the cap binds this list."""
    if not (published := Published.read(database, name, job)):
        stored = StoredModel.read(database, name)
        return {
            "cause": "settings_changed" if stored and stored.settings != digest(job) else "no_model"
        }
    run = last_run(database, name, status="published") or {}
    # Where a refresh has a stand-in for the predictor, it would explain another list.
    if published.overview.stand_in or run.get("people", 0) + run.get("links", 0) <= MOST_READ_WHOLE:
        return _in_whole_graph(published, a, b)
    graph = published.graph(a, also=[b], capped=capped)
    (u, v), offered = _places(graph, a, b), graph.allowed.shown >= 0
    other = np.arange(graph.n) == v
    graph = replace(graph, rules=graph.rules._replace(suggestable=offered | other))
    return why_not_ranked(published.model, published.score(graph).scorer, u, v, other & ~offered)


def _in_whole_graph(published: Published, a: Key, b: Key) -> dict[str, Any]:
    database, name, job, model = published.database, published.name, published.job, published.model
    graph = randomized(infer_groups(read_graph(database, name, job), job)[0], job.public)
    graph = with_discounts(database, name, job, assigned(graph, name, job).serving(), a)
    u, v = _places(graph, a, b)
    full = at_the_cap(model, read_standing_lists(database, name, job, graph.keys).pairs, u, graph.n)
    return why_not_ranked(model, model.predictor.fit(graph), u, v, full)


def _places(graph: Graph, *keys: Key) -> list[int]:
    places = [np.flatnonzero(graph.keys == key) for key in keys]
    if not all(map(len, places)):
        raise UnbubbleError("One of the two left the graph while it was being read. Ask again.")
    return [int(found[0]) for found in places]
