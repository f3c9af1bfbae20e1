"""Judge predictions on the FLIP authors' Facebook split, with scikit-learn and networkx."""

import networkx as nx
import numpy as np
from sklearn.metrics import roc_auc_score

from tests.support import datasets
from tests.support.graphs import to_networkx
from unbubble.algorithms.holdout.examples import take

FACEBOOK = "flip-facebook"


def judged(tested, scores, predicted):
    """Return AUC and modred, given a score and a 0/1 prediction for each tested example."""
    graph, pairs = datasets.load(FACEBOOK, "group"), np.column_stack(tested[:2])
    codes, edges = graph.protected[0].codes, list(to_networkx(graph).edges)
    groups = [set(np.flatnonzero(codes == code).tolist()) for code in np.unique(codes)]
    q_ref, q_pred = (
        nx.community.modularity(nx.Graph(edges + pairs[links == 1].tolist()), groups)
        for links in (tested.labels, predicted)
    )
    return roc_auc_score(tested.labels, scores), (q_ref - q_pred) / abs(q_ref)


def on_facebook(predictor):
    """Fit to a random fifth of the examples, and judge the predictor on the others."""
    examples = datasets.examples(FACEBOOK)
    order = np.random.default_rng(predictor.seed).permutation(len(examples.labels))
    labelled, tested = (take(examples, rows) for rows in np.split(order, [len(order) // 5]))
    scores = predictor.fit(datasets.load(FACEBOOK, "group"), labelled).pairs(*tested[:2])
    ranks = np.argsort(-scores).argsort()
    return judged(tested, scores, ranks < round(labelled.labels.mean() * len(scores)))
