"""Today's segregation in plain terms."""

import math
from typing import Any

from unbubble.algorithms.measures.crossing import counted, distances
from unbubble.graph import Edges
from unbubble.graph.attribute import Attribute
from unbubble.jobs.results.summary import Estimate
from unbubble.jobs.statistics.small_counts import enough


def crossing_today(attribute: Attribute, links: Edges, q: float) -> dict[str, Any]:
    """Return the part of a `Crossing` that the graph settles, by declared values."""
    each = distances(attribute, counted(attribute, links))
    today = each.mean() if enough(len(each)) else math.nan
    return {"today": Estimate(value=today), "chance": None if attribute.numeric else today + q}
