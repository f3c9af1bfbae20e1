"""Arms stay fixed, the panel counts what a recount does, and the intervals cover the truth."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

from tests.support.experiments import SINCE, WORLDS, World
from unbubble.algorithms.fairness.randomized_response import randomized
from unbubble.algorithms.simulation.synthetic import generate
from unbubble.graph import Edges, Graph
from unbubble.graph.attribute import Attribute
from unbubble.graph.rules import Rules
from unbubble.jobs.experiment import panel as following
from unbubble.jobs.experiment.assignment import (
    CONTROL,
    HOLDOUT,
    TREATED,
    Shares,
    arms_of,
    keyed_hashes,
)
from unbubble.jobs.experiment.comparison import compare, head_counts
from unbubble.jobs.experiment.panel import Gains, Panel
from unbubble.jobs.report.experiment import ESTIMAND, describe_experiment
from unbubble.jobs.results.experiment import Experiment

SHARES = Shares(0.2, 0.3)


def test_an_arm_depends_on_the_key_the_secret_and_the_job_alone():
    keys = np.arange(5000)
    arms = arms_of(keys, "secret", "friends", SHARES)
    assert np.bincount(arms) / 5000 == pytest.approx([0.5, 0.2, 0.3], abs=0.02)
    among_others = arms_of(
        np.array([*range(99, 0, -1), "ann"], object), "secret", "friends", SHARES
    )
    assert (among_others[:-1] == arms[99:0:-1]).all()
    for secret, job in (("another", "friends"), ("secret", "another")):
        agreeing = (arms_of(keys, secret, job, SHARES) == arms).mean()
        assert agreeing == pytest.approx(0.5**2 + 0.2**2 + 0.3**2, abs=0.02)


@pytest.mark.parametrize("raised", [Shares(0.4, 0.3), Shares(0.2, 0.6), Shares(0.3, 0.7)])
def test_raising_a_share_moves_only_treated_people(raised):
    before, after = (arms_of(range(2000), "secret", "friends", x) for x in (SHARES, raised))
    assert set(before[before != after]) == {TREATED}


def test_arms_say_nothing_of_randomised_response():
    graph = randomized(replace(generate(6000), secret="secret"), [])
    redrawn = graph.donors["gender"] != np.arange(graph.n)
    arms = arms_of(graph.keys, "secret", "friends", SHARES)
    assert np.bincount(arms, redrawn) / np.bincount(arms) == pytest.approx([0.4] * 3, abs=0.04)


def nights(directed, n=300, count=5):
    """Yield graphs in which people come, go and return, and links form and end."""
    rng, links = np.random.default_rng(1), np.empty((2, 0), int)
    for _ in range(count):
        links = np.hstack(
            [links[:, rng.random(links.shape[1]) < 0.9], rng.integers(n, size=(2, n))]
        )
        here = rng.random(n) < 0.85
        ends = (np.cumsum(here) - 1)[links[:, here[links].all(axis=0)]]
        rules = Rules(recipients=rng.random(here.sum()) < 0.7)
        keys = [f"p{key}" if key % 2 else key for key in np.flatnonzero(here).tolist()]
        yield Graph.build(keys, Edges(*ends), directed=directed, rules=rules)


def advanced(panel, graph):
    stored = Panel.from_bytes(panel.to_bytes()).reported()
    return stored.advanced(graph, keyed_hashes(graph.keys, "secret", "friends"), SHARES)


def gained(graph, gains):
    return set(zip(*(graph.keys[end].tolist() for end in gains.links[:2]), strict=True))


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("room", [10**6, 4000])
def test_the_panel_matches_a_recount(directed, room, monkeypatch):
    monkeypatch.setattr(following, "MOST_BYTES", room)
    panel, first, ever, present = Panel(), {}, {}, set()
    for graph in nights(directed):
        panel, recent, total = advanced(panel, graph)
        keys, twin = graph.keys.tolist(), nx.DiGraph() if directed else nx.Graph()
        twin.add_nodes_from(keys)
        twin.add_edges_from(zip(*(graph.keys[end] for end in graph.edges[:2]), strict=True))
        hashes = dict(zip(first, keyed_hashes(first, "secret", "friends"), strict=True))
        followed = sorted((p for p in first if hashes[p] in panel.people), key=hashes.get)
        now = {p: set(twin[p]) if p in twin else set() for p in first}
        for gains, people, known in (
            (recent, [p for p in followed if p in present], ever),
            (total, followed, first),
        ):
            assert gains.counts.tolist() == [len((now[p] | ever[p]) - known[p]) for p in people]
            assert gains.arms.tolist() == arms_of(people, "secret", "friends", SHARES).tolist()
            assert gained(graph, gains) == {(p, q) for p in people for q in now[p] - known[p]}
            assert graph.keys[gains.links.sources].tolist() == [people[at] for at in gains.owners]
        for person in graph.keys[graph.rules.recipients]:
            first.setdefault(person, set(twin[person]))
        ever = {p: ever.get(p, first[p]) | now.get(p, set()) for p in first}
        present = set(keys)
    assert recent.counts.sum() > 50
    if room == 4000:
        assert len(panel.to_bytes()) < 1.5 * room
        sizes = np.bincount(total.arms)
        assert sizes.sum() < len(first) / 2 and sizes.max() < 2 * sizes.min(), "arms share the room"
    else:
        assert len(panel.people) == len(first)


@pytest.mark.parametrize("effect", [0, 1])
def test_the_intervals_cover_the_truth(effect):
    worlds = (replace(world, effect=effect, nights=1, unaided=0.4) for world in WORLDS.values())
    given, covered, _ = sum(x.coverage(range(at * 50, at * 50 + 50)) for at, x in enumerate(worlds))
    assert (given > 250).all()
    assert (covered / given >= 0.92).all()
    assert covered.sum() / given.sum() < 0.98, "the intervals are needlessly wide"


def test_an_effect_is_found_and_told():
    period, truths = World(people=12_000, shares=SHARES).run(0)
    suggestions, fairness = period.effects
    assert suggestions.links_per_person.finding == "higher"
    (mixing,) = fairness.attributes
    assert (mixing.cross_share.finding, mixing.q.finding) == ("higher", "lower")
    for arm in period.arms:
        (own,) = arm.attributes
        found = [x.value for x in (arm.links_per_person, own.cross_share, own.q)]
        assert found == pytest.approx(truths[arm.name], rel=0.05, abs=0.02)
    lines = describe_experiment(Experiment(**SHARES._asdict(), runs=2, recent=period, total=period))
    assert f"The difference is +{suggestions.links_per_person.value:.2f} (+" in lines[1]
    assert f"The difference is +{mixing.cross_share.value:.1%} (+" in lines[2]
    assert lines[-1] == ESTIMAND


def compared(arms, links, attributes=()):
    graph = Graph.build(range(len(arms)), Edges(*np.array(links).T), protected=attributes)
    ends = graph.edges.joined(graph.edges.reversed())
    gains = Gains(np.array(arms), np.bincount(ends.sources, minlength=graph.n), ends, ends.sources)
    return compare(graph, gains, SHARES, SINCE)


def test_a_link_inside_an_arm_is_less_evidence_than_two_that_leave_it():
    arms = [TREATED] * 100 + [HOLDOUT] * 100
    inside = [(at, at + 1) for start in (0, 100) for at in range(start, start + 20, 2)]
    widths = [
        (x := compared(arms, links).effects[0].links_per_person).high - x.low
        for links in (inside, [(at, at + 100) for at in range(20)])
    ]
    assert widths[0] > 2 * widths[1]


def test_small_counts_are_suppressed():
    arms = [TREATED] * 60 + [HOLDOUT] * 9 + [CONTROL] * 20
    team = Attribute.from_values("team", [at % 2 for at in range(89)])
    links = [(at, at + step) for at in range(66) for step in (1, 2)] + [(0, 70), (1, 71), (2, 73)]
    period = compared(arms, links, [team])
    treated, holdout, control = period.arms
    assert [arm.people for arm in period.arms] == [69, None, 20]
    assert treated.attributes[0].q.value is not None
    for arm in (holdout, control):
        assert arm.new_links is arm.links_per_person.value is arm.attributes[0].q.value is None
    assert {effect.links_per_person.finding for effect in period.effects} == {"too few"}
    lines = describe_experiment(Experiment(**SHARES._asdict(), runs=1, recent=period, total=period))
    assert all("too little evidence" in line for line in lines[1:])
    assert set(head_counts(np.array(arms[55:72])).values()) == {None}


def test_three_pairs_inside_an_arm_are_not_six():
    same = [(at, at + 2) for at in range(36)]
    team = Attribute.from_values("team", [at % 2 for at in range(40)])
    for count, shown in ((3, False), (5, True)):
        period = compared([TREATED] * 40, same + [(at, at + 1) for at in range(count)], [team])
        assert (period.arms[0].attributes[0].cross_share.value is not None) == shown
