"""The part of an audit that judges suggestions, whichever system made them."""

from functools import cached_property

import numpy as np

from unbubble.algorithms.measures.accepted import Accepted
from unbubble.algorithms.measures.homophily import same_and_cross
from unbubble.algorithms.measures.parity import Rates, allowed_pairs
from unbubble.algorithms.measures.segregation import Segregation, segregation
from unbubble.graph import NO_EDGES, Edges, Graph
from unbubble.graph.attribute import Attribute
from unbubble.jobs.results.audit import Effect, Gap, PairKind, Parity, Reach, SuggestionCounts
from unbubble.jobs.results.summary import Estimate
from unbubble.jobs.statistics import estimates
from unbubble.jobs.statistics.small_counts import ReportedGroups, enough


class AuditedSuggestions:
    """Suggestions for a graph, and the distinct new links that formed afterwards, if known."""

    def __init__(self, graph: Graph, suggested: Edges, formed: Edges | None) -> None:
        self.graph, self.given, self.judged = graph, suggested.size, formed is not None
        distinct = suggested.simple(directed=True)
        self.shown = distinct.take(~graph.outgoing.contains(*distinct[:2]))
        self.formed = NO_EDGES if formed is None else formed
        later = self.formed.rows(graph.n, directed=graph.directed)
        self.accepted = Accepted.of(graph, self.shown.take(later.contains(*self.shown[:2])))
        self.pairs = self.shown.simple(directed=graph.directed)
        self.to_find = Accepted.findable(graph, self.formed)
        # Another system's lists may break the rules, and earn no recall by that.
        allowed = self.shown.take(graph.allowed.eligible(*self.shown[:2]))
        self.found = Accepted.of(graph, allowed.take(later.contains(*allowed[:2]))).hits
        self.forbidden = self.shown.size - allowed.size if graph.allowed.restricted else None

    def overall(self) -> SuggestionCounts:
        return SuggestionCounts(
            audited=self.shown.size,
            left_out=self.given - self.shown.size,
            forbidden=self.forbidden,
            formed=self.formed.size if self.judged else None,
            accepted=self.accepted.links.size if self.judged else None,
            recall=self._recall(self.found.sum(), self.to_find.sum()),
        )

    def effect(self, attribute: Attribute, reported: ReportedGroups, today: Segregation) -> Effect:
        after, suggested, accepted = (
            segregation(attribute, pairs, directed=self.graph.directed)
            for pairs in (self.graph.edges.joined(self.pairs), self.pairs, self.accepted.links)
        )
        told, people = enough(accepted.links), reported.sizes
        recalls = map(self._recall, reported.total(self.found), reported.total(self.to_find))
        exposures = estimates.exposure(reported, self.shown)
        return Effect(
            cross_suggested=estimates.cross_share(attribute, self.pairs),
            cross_accepted=estimates.cross_share(attribute, self.accepted.links),
            q_before=today.value,
            q_after=after.value,
            modred=today.modred(after.value),
            q_suggested=suggested.value if enough(suggested.links) else None,
            q_accepted=accepted.value if told else None,
            accepted_modred=(
                estimates.accepted_modred(today, accepted, self.accepted.links)
                if told
                else Estimate()
            ),
            groups=[
                Reach(name=name, people=int(size), exposure=exposure, recall=recall)
                for name, size, exposure, recall in zip(
                    reported.names, people, exposures, recalls, strict=True
                )
            ],
            mixing=reported.mixing(self.shown),
            mixed_pairs=self._mixed(attribute.bands[0]),
            subgroup_pairs=self._subgroups(reported),
        )

    def _recall(self, found: float, to_find: float) -> Estimate:
        return estimates.recall(found, to_find, self.graph.ends_of_a_link)

    @cached_property
    def _counted(self) -> list[Edges]:
        """Links, suggestions, formed and accepted links, among the pairs that the rules allow."""
        eligible, counted = self.graph.allowed.eligible, []
        for pairs in self.graph.edges, self.pairs, self.formed, self.accepted.links:
            back = not self.graph.directed and eligible(pairs.targets, pairs.sources)
            counted.append(pairs.take(eligible(*pairs[:2]) | back))
        return counted

    def _mixed(self, codes: np.ndarray) -> Parity:
        counts = (same_and_cross(codes, pairs) for pairs in self._counted)
        known = np.minimum(codes, 0)
        same, either = (allowed_pairs(self.graph, known, inside).item() for inside in (codes, 0))
        possible = np.array([same, either - same])
        return self._parity(["same group", "different groups"], possible, *counts)

    def _subgroups(self, reported: ReportedGroups) -> Parity:
        directed, names = self.graph.directed, reported.names
        square = np.ones((reported.groups, reported.groups))
        rows, columns = kinds = np.nonzero(square if directed else np.triu(square))
        possible = allowed_pairs(self.graph, reported.codes)[kinds]
        counts = (reported.count(pairs, both_ways=not directed)[kinds] for pairs in self._counted)
        joint = "to" if directed else "with"
        labels = [f"{names[a]} {joint} {names[b]}" for a, b in zip(rows, columns, strict=True)]
        return self._parity(labels, possible, *counts)

    def _parity(self, names: list[str], possible: np.ndarray, *counts: np.ndarray) -> Parity:
        """Compare kinds of pair, over every allowed pair that was not linked yet."""
        linked, suggested, formed, accepted = counts
        rates = Rates.of(possible - linked, suggested, formed, accepted)
        bases = (possible - linked, formed, (possible - linked - formed) * self.judged)
        rates = Rates(*np.where(enough(np.array(bases)), rates, np.nan))
        # A rate from a small count is not shown, but stays in the gaps: it may be the worst.
        parts = np.array([suggested, accepted, suggested - accepted])
        shown = np.where(enough(parts), rates, np.nan).T
        return Parity(
            kinds=[
                PairKind(name=name, suggested=a, true_positive=b, false_positive=c)
                for name, (a, b, c) in zip(names, shown, strict=True)
            ],
            **{name: Gap(**gap._asdict()) for name, gap in rates.gaps()._asdict().items()},
        )
