"""The rules' effects and the replay against baselines, each against a plain count."""

import networkx as nx
import numpy as np
import pytest

import unbubble
from unbubble.jobs.report.wording import describe
from unbubble.jobs.statistics import baselines
from unbubble.jobs.suggest import evidence

PLAIN = {"predictor": "resource-allocation", "fairness": "off"}


def test_each_rule_counts_whom_it_left_out():
    g = nx.powerlaw_cluster_graph(200, 4, 0.5, seed=0)
    for at in g:
        # Everyone in the last tenant hides, so its twelve people have nobody to be shown.
        tenant = "a" if at < 150 else "b" if at < 188 else "c"
        g.nodes[at].update(tenant=tenant, minor=at < 3, findable=at < 170, active=at != 7)
    rules = {"within": ["tenant", "minor"], "suggestable": "findable", "recipients": "active"}
    summary = unbubble.suggest(g, **PLAIN, **rules).summary
    assert [(x.setting, x.name, x.people) for x in summary.rules.each] == [
        ("within", "tenant", 50),
        ("within", "minor", None),
        ("suggestable", "findable", 30),
        ("recipients", "active", None),
    ]
    assert (summary.rules.partitions, summary.rules.stranded) == (4, 12)
    assert "`suggestable` (findable): 30 people appear in no list." in describe(summary)
    assert unbubble.suggest(g, **PLAIN).summary.rules is None


@pytest.mark.parametrize("sampled", [False, True])
def test_a_baseline_has_the_hits_of_a_whole_run_with_it(monkeypatch, sampled):
    graph, played = unbubble.generate(900), []
    times = np.random.default_rng(0).permutation(graph.edges.size).astype(float)

    def on_one_window(trials, *outcomes):
        played.append(
            (trials[0], outcomes[0].total, baselines.against_baselines(trials[:1], *outcomes))
        )
        return baselines.against_baselines(trials, *outcomes)

    monkeypatch.setattr(evidence, "against_baselines", on_one_window)
    monkeypatch.setattr(baselines, "_MOST_PEOPLE", 200 if sampled else 900)
    timed = graph.with_edges(graph.edges._replace(times=times))
    made = unbubble.suggest(timed, **PLAIN | {"predictor": "adamic-adar"}).summary.replay
    (pool, links), hits, replay = played[0]
    # The run is the first baseline itself, so it must be judged on the same people.
    assert made.hits == made.plain_hits == made.baselines[0].hits > 0
    assert (made.hits < hits / 2) == sampled
    for baseline in made.baselines:
        low, high = baseline.multiple.low, baseline.multiple.high
        if baseline.hits >= 5:
            assert low < baseline.multiple.value == pytest.approx(made.hits / baseline.hits)
            assert baseline.multiple.value < high
    for baseline, predictor in zip(replay.baselines, baselines.BASELINES.values(), strict=True):
        if not sampled:
            lists = unbubble.suggest(pool.graph, **PLAIN | {"predictor": predictor}).suggestions
            assert baseline.hits == links.contains(*lists.pairs[:2]).sum()
