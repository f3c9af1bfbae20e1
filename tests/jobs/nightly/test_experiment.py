"""An experiment on a real database, over several nights."""

from collections import Counter

import networkx as nx
import pytest

from tests.conftest import on_one_server
from tests.support.neo import SECRET
from unbubble.algorithms.simulation.synthetic import generate
from unbubble.jobs.experiment.assignment import ARMS, Shares, arms_of
from unbubble.jobs.nightly import store
from unbubble.jobs.results.experiment import Experiment

GRAPH = generate(240)
SHARES = {"holdout": 0.2, "control": 0.3}


def arms(**shares):
    found = arms_of(range(GRAPH.n), SECRET, "friends", Shares(**SHARES | shares))
    return {person: ARMS[arm] for person, arm in enumerate(found)}


def accept(neo, rank):
    """Link everyone to one suggestion, and return the links."""
    links = nx.Graph((person, rows[rank - 1]["target"]) for person, rows in neo.lists().items())
    neo.query(
        "UNWIND $links AS l MATCH (a:Person {id: l[0]}), (b:Person {id: l[1]}) "
        "CREATE (a)-[:KNOWS]->(b)",
        links=list(links.edges),
    )
    return links


def by_arm(*nights):
    arm_of = arms()
    return Counter(arm_of[end] for links in nights for link in links.edges for end in link)


def counted(period):
    return {arm.name: arm.new_links for arm in period.arms}


def recorded(neo):
    return Experiment.model_validate_json(neo.runs()[-1]["experiment"])


def named(lists, people):
    return {person: [row["target"] for row in lists[person]] for person in people}


@on_one_server
def test_the_arms_get_their_lists_and_the_record_matches_a_recount(neo):
    neo.load(GRAPH)
    arm_of, usual = arms(), neo.run("usual").summary
    neo.run("plain", fairness="off")
    result, lists = neo.run(**SHARES), neo.lists()
    assert result.summary.recall == usual.recall, "everyone counts in the rehearsal"
    assert {arm_of[person] for person in set(arm_of) - set(lists)} == {"holdout"}
    assert {arm_of[person] for person in lists} == {"treated", "control"}
    assert {arm_of[row["target"]] for rows in lists.values() for row in rows} == set(ARMS)
    for arm in ("treated", "control"):
        people = [person for person in lists if arm_of[person] == arm]
        assert (named(lists, people) == named(neo.lists("plain"), people)) == (arm == "control")
    assert recorded(neo).recipients == Counter(arm_of.values()) and not recorded(neo).total

    first = accept(neo, 1)
    neo.run(**SHARES)
    second = accept(neo, 2)
    neo.run(**SHARES, dry_run=True)
    result, found = neo.run(**SHARES), recorded(neo)
    assert counted(found.recent) == by_arm(second)
    assert counted(found.total) == by_arm(first, second)
    assert found.runs == 2 and found.total.since < found.recent.since
    gender, ends = dict(neo.query("MATCH (p:Person) RETURN p.id, p.gender")), nx.MultiGraph()
    for a, b in nx.compose(first, second).to_directed().edges:
        ends.add_edges_from([(a, b)] * (arm_of[a] == "control"))
    groups = [{p for p in ends if gender[p] == g} for g in set(gender.values())]
    q = nx.community.modularity(ends, groups)
    assert found.total.arms[2].attributes[0].q.value == pytest.approx(q)
    effect = found.total.effects[0].links_per_person
    assert effect.finding == "higher"
    assert neo.runs()[-1]["suggestions_effect_links_low"] == effect.low
    assert any(note.startswith("Effect of suggestions: people with") for note in result.notes)

    assert neo.command("clean", "friends", "--yes").wait() == 0
    assert neo.value("MATCH (n:UnbubbleExperiment) RETURN count(n)") == 0


@on_one_server
def test_killed_runs_and_changed_settings(neo, monkeypatch):
    plain = {"protected": [], "fairness": "off", "top_k": 3}

    def killed():
        def interrupt(*_):
            raise KeyboardInterrupt

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(store, "publish", interrupt)
            neo.run(**plain, **SHARES)

    neo.load(GRAPH)
    neo.run(**plain)
    killed()
    accept(neo, 1)
    neo.run(**plain, **SHARES)
    assert not recorded(neo).total, "the holdout had lists until this run"

    nights = []
    for _ in range(2):
        nights.append(accept(neo, 1 + len(nights)))
        killed()
    neo.run(**plain, **SHARES)
    found, gained = recorded(neo), by_arm(nx.compose(*nights))
    assert (found.runs, counted(found.recent), counted(found.total)) == (1, gained, gained)

    raised = SHARES | {"holdout": 0.4}
    neo.run(**plain, **raised)
    found = recorded(neo)
    assert (found.ended, found.holdout, counted(found.total)) == (True, 0.2, gained)
    assert set(neo.lists()) == {p for p, arm in arms(**raised).items() if arm != "holdout"}
    neo.run(**plain, **raised)
    found = recorded(neo)
    assert (found.ended, found.holdout, found.runs) == (False, 0.4, 1)
    assert set(counted(found.total).values()) == {None}

    neo.run(**plain, **raised, directed=True)
    assert not recorded(neo).total
    neo.run(**plain, directed=True)
    assert recorded(neo).ended and len(neo.lists()) == GRAPH.n
    assert neo.value("MATCH (n:UnbubbleExperiment) RETURN count(n)") == 0
    assert "experiment" not in neo.run(**plain, directed=True).outcomes
