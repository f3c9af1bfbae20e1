"""A refresh finds people's circles as a run does, from values as they are seen."""

import numpy as np

from tests.conftest import on_one_server
from tests.support import datasets
from tests.support.refreshing import refresher, targets
from unbubble.jobs.nightly.refresher import Published


@on_one_server
def test_friends_values_are_read_through_randomised_response_too(neo):
    neo.load(datasets.load("polblogs", "leaning"))
    neo.run(protected="leaning", max_exposure="off", max_accuracy_loss=0.2)
    requests, before = refresher(neo).requests, neo.lists()
    published, shared, right = Published.read(requests.database, "friends", requests.job), 0, []
    assert published.model.reranker.circle_shares[0] > 0.5
    for key in list(before)[:10]:
        graph = published.graph(key)
        scored = published.score(graph)
        offered = graph.keys[scored.suggestions.pairs.targets].tolist()
        shared += len({*offered} & {*targets(before[key])})
        friends = (graph.allowed.shown < 0) & (graph.allowed.sees < 0) & graph.protected[0].known
        right += list((scored.pool.graph.protected[0].codes == graph.protected[0].codes)[friends])
    assert shared >= 95
    assert 0.7 < np.mean(right) < 0.9
