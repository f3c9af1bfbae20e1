"""Score given pairs, or compare methods on hidden links."""

from collections.abc import Sequence
from typing import Unpack

from unbubble.api.options import Names, Options, prepared
from unbubble.jobs import evaluate as evaluation
from unbubble.jobs.inputs.pairs import PairsLike, load_examples, load_pairs
from unbubble.jobs.inputs.sources import Columns, GraphLike
from unbubble.jobs.results.comparison import Comparison
from unbubble.jobs.score import Scored, score_pairs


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
    loaded, settings = prepared("score", graph, protected, attributes, options)
    return score_pairs(loaded, settings, load_pairs(pairs, loaded), load_examples(train, loaded))


def evaluate(
    graph: GraphLike,
    *,
    protected: Names,
    protocol: str = "ranking",
    predictors: Names | None = None,
    post_processors: Names | None = None,
    methods: Names | None = None,
    shares: Sequence[float] | None = None,
    repeats: int | None = None,
    attributes: Columns | None = None,
    **options: Unpack[Options],
) -> Comparison:
    """Compare predictors and post-processors, or under the protocol "inference" its methods.

    >>> import networkx as nx
    >>> club, methods = nx.karate_club_graph(), ["off", "greedy:share=0.1"]
    >>> found = evaluate(
    ...     club, protected="club", protocol="paper", predictors="jaccard", post_processors=methods
    ... )
    >>> [row.name for row in found.rows]
    ['jaccard', 'jaccard + greedy:share=0.1']
    """
    plan = evaluation.plan_of(
        protocol=protocol,
        predictors=predictors,
        fairness=post_processors,
        methods=methods,
        shares=shares,
        repeats=repeats,
    )
    task = f"the {plan.protocol} protocol"
    return evaluation.evaluate(*prepared(task, graph, protected, attributes, options), plan)
