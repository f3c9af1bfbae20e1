"""The report: its verdicts, its advice and its two doors."""

import re
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache

import networkx as nx
import pytest
from scipy.stats import binomtest
from typer.testing import CliRunner

import unbubble
from tests.conftest import on_one_server
from tests.support import datasets
from unbubble import UnbubbleError
from unbubble.algorithms.fairness import lambda_search
from unbubble.algorithms.simulation.synthetic import generate
from unbubble.cli import app
from unbubble.graph.attribute import Attribute
from unbubble.jobs.report.history import Trend
from unbubble.jobs.report.page import Subject, on_records, render
from unbubble.jobs.report.verdict import STOPS, cost, judge
from unbubble.jobs.report.wording import describe
from unbubble.jobs.results.summary import CrossHits, Crossing, Estimate
from unbubble.settings import Settings

GRAPH = generate(600, undeclared=0.1)
PLAIN = {"predictor": "resource-allocation"}
WORSE = Estimate(value=-3, low=-4, high=-2)
REAL = {
    "real_offered": 1000,
    "real_accepted": 120,
    "real_q_accepted": 0.0123,
    "real_accepted_modred": 0.77,
    "real_offered_by_rank": [500, 500],
    "real_accepted_by_rank": [80, 40],
    "real_offered_same": 400,
    "real_accepted_same": 100,
    "real_offered_cross": 400,
    "real_accepted_cross": 3,
}


@cache
def summary_of(graph=GRAPH, protected="gender", **options):
    return unbubble.suggest(graph, protected=protected, **PLAIN, **options).summary


def page_of(summary):
    return render(Subject("a graph", "A run", summary, {}))


def record(day, **more):
    return {
        "id": f"run-{day}",
        "started_at": datetime(2030, 1, day, tzinfo=UTC),
        "summary": summary_of().model_dump_json(),
        "settings": Settings(protected="gender", dask="tcp://private:8786").model_dump_json(),
        **more,
    }


def changed(low, high, run=None, **changes):
    found = Estimate() if low is None else Estimate(value=(low + high) / 2, low=low, high=high)
    usual = {"q_before": 0.1, "bound": "target", "strength": 1, "plain_accepted_modred": found}
    figures = (
        summary_of().attributes[0].model_copy(update={"accepted_modred": found, **usual, **changes})
    )
    return summary_of().model_copy(update={"attributes": [figures], **(run or {})})


def judged(*interval, **changes):
    summary = changed(*interval, **changes)
    return judge(summary, summary.attributes[0])


@pytest.mark.parametrize(
    ("low", "high", "changes", "tone", "words"),
    [
        (1.0, 1.4, {}, "good", "and meets the target"),
        (0.9, 1.4, {}, "good", "may meet the target.*not confirmed"),
        (0.2, 0.6, {"bound": "accuracy budget"}, "unsure", "falls short.*budget stopped"),
        (0.2, 0.6, {"bound": "no room"}, "unsure", "falls short.*ran out of likely links"),
        (0.2, 0.6, {"bound": None}, "unsure", "falls short.*not tuned to a target"),
        (0.2, 0.6, {}, "unsure", "falls short.*is missed on links"),
        (-0.1, 0.1, {"bound": "poor value"}, "unsure", "no mixing here.*Nothing was spent"),
        (-0.2, -0.1, {"bound": "poor value"}, "bad", "no mixing here, and they add"),
        (1.1, 1.4, {"strength": 0}, "good", "meets the target.*Nothing was spent"),
        (-1, 4, {}, "unsure", "Too uncertain"),
        (-0.2, 0.01, {}, "unsure", "probably add to segregation"),
        (-0.3, -0.1, {"bound": "accuracy budget"}, "bad", "add to segregation"),
        (-1, 4, {"plain_accepted_modred": WORSE}, "unsure", "Better than.*may not fall"),
        (-1, -0.5, {"plain_accepted_modred": WORSE}, "bad", "Better than.*still grows"),
        (None, None, {}, "unsure", "Too little evidence"),
        (None, None, {"q_before": None}, "unsure", "cannot be measured"),
        (5, 9, {"q_before": 0.0005}, "unsure", "Little or no segregation.*means little"),
        (-90, -50, {"q_before": 0.0005}, "bad", "suggestions add some"),
        (1, 2, {"q_before": -0.2}, "unsure", "Little or no segregation"),
        (-2, -1, {"run": {"fairness": "off"}}, "bad", "Fairness is off.*add to segregation"),
        (
            1,
            2,
            {"run": {"rehearsed": False}},
            "unsure",
            "Too little evidence.*too small to rehearse",
        ),
    ],
)
def test_the_verdict_claims_only_what_the_interval_shows(low, high, changes, tone, words):
    verdict = judged(low, high, **changes)
    assert verdict.tone == tone
    assert re.search(words, f"{verdict.headline} {verdict.text} {verdict.measures}")


def test_every_bound_has_words():
    assert set(STOPS) == {
        x for name, x in vars(lambda_search).items() if name.isupper() and isinstance(x, str)
    }


@pytest.mark.parametrize("bound", STOPS)
@pytest.mark.parametrize(
    ("low", "high"), [(-0.5, -0.1), (-0.2, 0.5), (0.2, 0.6), (0.8, 1.2), (1.1, 2)]
)
def test_the_page_and_the_terminal_tell_one_story(bound, low, high):
    summary = changed(low, high, bound=bound, run={"prices": []})
    claims = {
        "met": r"meets the target|is met\b|reache[sd] the target",
        "open": r"may meet the target|, may be met",
        "missed": r"short of the target|is missed",
    }
    for text in page_of(summary), " ".join(describe(summary)):
        made = [claim for claim, words in claims.items() if re.search(words, text)]
        assert made == ["met" if low > 1 else "open" if high > 1 else "missed"]
        assert [stop for stop, words in STOPS.items() if words in text] == [bound]


def test_plain_words_come_first():
    today, plain, fair = (Estimate(value=x) for x in (0.09, 0.07, 0.12))
    crossing, run = (
        Crossing(today=today, plain=plain, fair=fair),
        {"accuracy_loss": Estimate(value=0.04)},
    )
    summary = changed(0.2, 0.6, run, crossing=crossing)
    words = (
        "Of 100 new links, 12 would join different groups. Today 9 do; with fairness off 7 would. "
        "This costs 4 of every 100 accepted suggestions."
    )
    assert describe(summary)[1].startswith(f"By gender: {words}")
    assert words in page_of(summary)


@pytest.mark.parametrize(
    ("candidates", "ceiling", "words"),
    [
        (8, 20, "seldom link across groups.*Beside 800 hits.*find 20 hits between"),
        (None, None, "would find fewer than 10 hits"),
        (40, 200, "little sign of which. Most of them were not even among the candidates"),
        (150, 200, "little sign of which. To give.*`?public"),
    ],
)
def test_where_nothing_can_be_bought_the_advice_says_why(candidates, ceiling, words):
    hits = CrossHits(hits=800, candidate_ceiling=candidates, ceiling=ceiling)
    summary = changed(-0.1, 0.1, bound="poor value", strength=0, cross_hits=hits)
    for text in page_of(summary), " ".join(describe(summary)):
        assert re.search(words, text) and "memberships" in text


def test_the_verdict_gives_its_cautions():
    group = summary_of().attributes[0].groups[0]
    hurt = group.model_copy(update={"recall": Estimate(value=0.7 * group.plain_recall.value)})
    assert judged(1, 2, groups=[]).cautions == []
    thin, one_group, recall = judged(1, 2, declared=group.people, groups=[hurt]).cautions
    assert "covers them alone" in thin
    assert "one group" in one_group
    assert f"people whose gender is {group.name}." in recall
    dear = summary_of().model_copy(update={"accuracy_loss": Estimate(value=0.12)})
    assert "12 of every 100 accepted suggestions, over the budget of 10." in cost(dear)


def test_a_graph_too_small_to_rehearse_still_gets_a_page():
    page = page_of(summary_of(nx.karate_club_graph(), "club"))
    assert "too small to rehearse" in page
    assert "too few people to compare groups" in page and "<table" not in page


def test_a_rehearsal_that_held_out_too_few_links_prices_nothing():
    summary = changed(None, None, {"recall": Estimate()}, q_accepted=None, bound="accuracy budget")
    assert summary.prices
    for text in page_of(summary), " ".join(describe(summary)):
        assert "Too little evidence" in text
        assert not re.search("Price list|Recommended|costs|Oracle|memberships", text)


def test_with_fairness_off_nothing_is_compared():
    page = page_of(summary_of(fairness="off"))
    assert "Fairness is off." in page
    assert "fairness off" not in page.lower()


def test_a_few_who_declined_are_not_counted_out():
    values = ["no answer"] * 3 + ["a", "b", "c"] * 199
    gender = Attribute.from_values("gender", values, declined=["no answer"])
    assert "Fewer than 10 declined" in page_of(summary_of(replace(GRAPH, protected=(gender,))))


def test_real_outcomes_belong_to_the_run_before():
    subject = on_records("friends", [record(3, **REAL), record(2), record(1)])
    assert Trend.of(subject.runs, "gender").real == [None, 0.77, None]
    page = render(subject)
    assert all(
        part in page for part in ("run-3", "120 (12.0%)", "0.77", "25.0%", "too few to show")
    )
    assert "private" not in page


@pytest.mark.parametrize(("directed", "trials"), [(True, 500), (False, 250)])
def test_an_interval_of_uptake_counts_a_pair_twice_only_without_direction(directed, trials):
    settings = Settings(protected="gender", directed=directed).model_dump_json()
    rate = on_records("friends", [record(2, **REAL, settings=settings)]).outcomes.by_rank[0].rate
    expected = binomtest(round(0.16 * trials), trials).proportion_ci(method="wilson")
    assert (rate.low, rate.high) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("absent", REAL)
def test_any_real_outcome_may_be_absent(absent):
    known = {name: value for name, value in REAL.items() if name != absent}
    page = render(on_records("friends", [record(2, **known), record(1)]))
    assert ("None are recorded" in page) == (absent in ("real_offered", "real_accepted"))


def test_a_job_without_lists_has_no_report():
    with pytest.raises(UnbubbleError, match="published no run"):
        on_records("friends", [])
    with pytest.raises(UnbubbleError, match="only inferred"):
        on_records("friends", [{"id": "a"}, record(1)])


def command(*arguments):
    return CliRunner().invoke(app, ["report", *map(str, arguments)], catch_exceptions=False).stdout


def test_a_past_run_takes_no_settings():
    with pytest.raises(UnbubbleError, match="`top_k` cannot be changed"):
        command("friends", "--top-k", 3)


@on_one_server
def test_a_job_reports_its_last_published_run(neo, monkeypatch, tmp_path):
    neo.load(generate(150))
    neo.run()
    pairs = [[person, rows[0]["target"]] for person, rows in neo.lists().items()][:40]
    link = "UNWIND $pairs AS p MATCH (a:Person {id: p[0]}), (b:Person {id: p[1]}) "
    neo.query(link + "MERGE (a)-[:KNOWS]-(b)", pairs=pairs)
    last = neo.run(top_k=7)
    neo.query("MATCH (p:Person) WHERE p.id > 50 DETACH DELETE p")
    with pytest.raises(UnbubbleError, match="under half"):
        neo.run()
    monkeypatch.setenv("NEO4J_PASSWORD", neo.server.password)
    command("--config", neo.config(), "--out", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text("utf-8")
    for part in (last.id, "latest run failed", "Settings changed", "<dt>top_k</dt><dd>7<"):
        assert part in page
    assert f"{last.summary.attributes[0].q_before:.4f}" in page
    assert f"1,500 suggestions, {neo.runs()[1]['real_accepted']} (" in page


def test_the_command_on_files(tmp_path):
    nodes, edges = datasets.files("dutch-school")
    flags = ["--protected", "gender", "--predictor", PLAIN["predictor"], "--out", tmp_path / "r"]
    said = command("--nodes", nodes, "--edges", edges, *flags)
    page = (tmp_path / "r").read_text("utf-8")
    for words in "Of 100 links today, 25 join different groups", "Too little evidence":
        assert words in said and words in page
