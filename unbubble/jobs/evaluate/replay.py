"""Replay a graph's history: make lists at several moments, and count the links that formed next.

The cuts are the distinct times nearest to 90, 92, 94, 96 and 98% of the links, by each link's first
row. At each, a whole run sees all earlier rows, repeats included. A hit is a suggestion that became
a link before the next cut, between two people who both had a row already. Hits are summed.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from unbubble.algorithms.holdout.splits import Split
from unbubble.algorithms.holdout.windows import windows_at
from unbubble.algorithms.measures.accepted import Accepted
from unbubble.algorithms.measures.segregation import segregation_of
from unbubble.errors import UnbubbleError
from unbubble.graph import NO_EDGES, Edges, Graph
from unbubble.graph.attribute import Attribute
from unbubble.jobs.evaluate.methods import remembering, with_method
from unbubble.jobs.evaluate.protocols import Figures, Measured, label_of
from unbubble.jobs.statistics.baselines import BASELINES
from unbubble.jobs.statistics.estimates import cross_share
from unbubble.jobs.statistics.small_counts import enough
from unbubble.jobs.suggest import recommend
from unbubble.runtime.progress import step
from unbubble.settings import Settings

SHARES = np.array([0.90, 0.92, 0.94, 0.96, 0.98])


@dataclass
class _Tally:
    """What one method has done over the cuts so far."""

    hits: Edges = NO_EDGES
    ran: list[str] = field(default_factory=list)
    dormant: list[float | None] = field(default_factory=list)


def measured(
    graph: Graph, settings: Settings, predictors: Sequence[str], fairness: Sequence[str]
) -> Iterator[Measured]:
    """Measure the baselines with fairness off, and each predictor with each post-processor."""
    if graph.events is None:
        raise UnbubbleError(
            "The replay protocol needs the time of each link. Name it in `time` (--time), or "
            "choose the protocol ranking."
        )
    methods = [(name, "off") for name in BASELINES]
    tallies = {pair: _Tally() for pair in methods + [(p, f) for p in predictors for f in fairness]}
    first, to_find = None, 0
    for number, cut in enumerate(windows_at(graph, SHARES, settings.seed), 1):
        with step(f"Replaying from cut {number}, newest first"):
            _play(cut, settings, tallies)
        first, to_find = cut.graph, to_find + Accepted.findable(cut.graph, cut.hidden).sum()
    if first is None:
        raise UnbubbleError(
            "None of the newest links joins two people who had a link before, so there is nothing "
            "to replay. Check `time`, or choose the protocol ranking."
        )
    reference = tallies["adamic-adar", "off"].hits.size
    for (predictor, method), tally in tallies.items():
        hits, dormant = tally.hits.size, [x for x in tally.dormant if x is not None]
        accuracy: Figures = {
            "hits": hits,
            "multiple": hits / reference if reference else None,
            "recall": hits / to_find if enough(to_find / graph.ends_of_a_link) else None,
            "dormant_share": float(np.mean(dormant)) if dormant else None,
        }
        each = {a.name: _segregation(first, a, tally.hits) for a in first.protected}
        yield Measured(predictor, " or ".join(dict.fromkeys(tally.ran)), method, accuracy, each)


def _play(cut: Split, settings: Settings, tallies: dict[tuple[str, str], _Tally]) -> None:
    formed, make = cut.hidden.rows(cut.graph.n, directed=cut.graph.directed), remembering()
    for (predictor, method), tally in tallies.items():
        chosen = with_method(settings, "predictor", BASELINES.get(predictor, predictor))
        result = recommend(cut.graph, with_method(chosen, "fairness", method), make)
        pairs = result.suggestions.pairs
        tally.hits = tally.hits.joined(pairs.take(formed.contains(*pairs[:2])))
        tally.ran.append(label_of(predictor, chosen, result.summary.predictor))
        tally.dormant.append(result.summary.dormant_share)


def _segregation(graph: Graph, attribute: Attribute, hits: Edges) -> Figures:
    """Compare the links that were hit, at all cuts together, with the graph at the first cut."""
    attribute = attribute.declared_only()
    today = segregation_of(graph, attribute)
    formed = Accepted.of(graph, hits)
    accepted = formed.segregation(attribute)
    q = accepted.value if enough(accepted.links) else np.nan
    return {
        "accepted_links": formed.links.size,
        "cross_today": cross_share(attribute, graph.edges),
        "cross_accepted": cross_share(attribute, formed.links),
        "q_today": today.value,
        "q_accepted": q,
        "accepted_modred": today.modred(q),
    }
