"""Score given pairs, or compare methods on hidden links."""

from typing import Unpack

from unbubble.api.options import Names, Options, prepared
from unbubble.jobs.pairs import PairsLike, load_examples, load_pairs
from unbubble.jobs.scoring import Scored, score_pairs
from unbubble.jobs.sources import Columns, GraphLike


def score(
    graph: GraphLike,
    pairs: PairsLike,
    *,
    protected: Names,
    train: PairsLike | None = None,
    attributes: Columns | None = None,
    **options: Unpack[Options],
) -> Scored:
    """Score (source, target) pairs, learning from (source, target, label) rows if there are any.

    Each is a CSV file or a list of rows.

    >>> import networkx as nx
    >>> pairs, plain = [(2, 33), (16, 25)], {"predictor": "jaccard", "fairness": "off"}
    >>> score(nx.karate_club_graph(), pairs, protected="club", **plain).table()["predicted"]
    array([1, 0], dtype=int8)
    """
    loaded, settings = prepared(graph, protected, attributes, options)
    return score_pairs(loaded, settings, load_pairs(pairs, loaded), load_examples(train, loaded))
