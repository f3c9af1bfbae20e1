"""How many people each of the application's rules left out."""

import numpy as np

from unbubble.graph import Graph
from unbubble.jobs.results.summary import RuleEffect, RuleEffects
from unbubble.jobs.statistics.small_counts import few, head_count


def rule_effects(graph: Graph) -> RuleEffects | None:
    """Count them, or return None where there are no rules."""
    if not (graph.left_out or graph.excluded.size):
        return None
    each = [
        # Those whom the filter left out are not among the graph's people.
        RuleEffect(
            setting=setting,
            name=name,
            people=head_count(people, graph.n + people * (setting == "filter")),
        )
        for (setting, name), people in graph.left_out.items()
    ]
    partition, pairs = graph.rules.partition, graph.excluded.size
    return RuleEffects(
        each=each,
        partitions=1 if partition is None else int(np.count_nonzero(np.bincount(partition))),
        stranded=head_count(_stranded(graph), graph.n),
        excluded_pairs=None if few(pairs) else pairs,
    )


def _stranded(graph: Graph) -> int:
    """Count the recipients in whose partition nobody else may be suggested."""
    sees, shown = graph.allowed[:2]
    offered = np.bincount(shown[shown >= 0], minlength=max(sees.max(), 0) + 1)
    return int(np.count_nonzero((sees >= 0) & (offered[sees] == (shown == sees))))
