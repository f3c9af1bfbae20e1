"""Explain the list that `suggest` makes for a graph in files or in Python."""

from typing import Any

import numpy as np

from unbubble.graph import Edges, Graph
from unbubble.jobs.explain.discretion import telling_rules
from unbubble.jobs.explain.ranking import at_the_cap, why_not_ranked
from unbubble.jobs.explain.wording import explained
from unbubble.jobs.query import readings_of
from unbubble.jobs.results.explanation import Evidence, Explanation
from unbubble.jobs.suggest import recommend
from unbubble.settings import Settings


def explain_graph(graph: Graph, settings: Settings, person: str, other: str) -> Explanation:
    """Make everyone's lists, since the cap ties them together, unless a rule gives the answer."""
    (a, key), (b, other_key) = _find(graph, person), _find(graph, other)
    facts: dict[str, Any] = {"id": key, "other": other_key}
    if a is None or b is None:
        return explained(
            settings, **facts, cause="no_such_person", about="id" if a is None else "other"
        )
    telling = telling_rules(settings)
    if obstacle := _obstacle(graph, settings, a, b, telling):
        return explained(settings, **facts, **obstacle)
    facts["evidence"] = _evidence(graph, a, b)
    result = recommend(graph, settings)
    lists = result.suggestions
    rows = lists.of_person(key)
    for row in rows:
        if row["target"] == other_key:
            facts |= {name: row[name] for name in ("rank", "score", "reason", "reason_code")}
            return explained(settings, **facts, cause="listed", rank_before=row["rank_before"])
    if telling:
        return explained(settings, **facts, cause="withheld", names=telling)
    scorer, full = (
        result.model.predictor.fit(lists.graph),
        at_the_cap(result.model, lists.pairs, a, graph.n),
    )
    why = why_not_ranked(result.model, scorer, a, b, full, new=True)
    return explained(settings, **facts, **why)


def _find(graph: Graph, text: str) -> tuple[int | None, int | str]:
    """Return the place and the key of the person whom a text names."""
    for key in readings_of(text):
        if len(places := np.flatnonzero(graph.keys == key)):
            return int(places[0]), key
    return None, text


def _obstacle(
    graph: Graph, settings: Settings, a: int, b: int, telling: list[str]
) -> dict[str, Any] | None:
    partition, suggestable, recipients = graph.rules
    pair = np.array([[a], [b]], np.int32)
    for cause, holds, names, about in (
        ("same_person", a == b, [], None),
        ("recipients", recipients is not None and not recipients[a], [settings.recipients], "id"),
        (
            "suggestable",
            suggestable is not None and not suggestable[b],
            [settings.suggestable],
            "other",
        ),
        ("within", partition is not None and partition[a] != partition[b], settings.within, None),
        ("linked", graph.outgoing.contains(*pair)[0], [], None),
        ("blocked", graph.blocked.contains(*pair)[0], [], None),
    ):
        if holds and not set(names) & set(telling):
            return {"cause": cause, "names": list(filter(None, names)), "about": about}
    return None


def _evidence(graph: Graph, a: int, b: int) -> Evidence:
    def shared(rows: Edges) -> int:
        return len(np.intersect1d(rows.targets[rows.sources == a], rows.targets[rows.sources == b]))

    return Evidence(
        mutual=shared(graph.edges.joined(graph.edges.reversed())),
        follows=bool(graph.outgoing.contains(*np.array([[b], [a]], np.int32))[0]),
        memberships={name: shared(rows) for name, rows in graph.memberships.items()},
    )
