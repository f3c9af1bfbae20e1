"""The report: its verdicts, its two doors, and the page in a real browser."""

import os
import re
import shutil
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache

import networkx as nx
import numpy as np
import pytest
from scipy.stats import binomtest
from typer.testing import CliRunner

import unbubble
from tests.conftest import on_one_server
from tests.support import datasets
from unbubble import UnbubbleError
from unbubble.algorithms.simulation.synthetic import generate
from unbubble.cli import app
from unbubble.graph.attribute import Attribute
from unbubble.jobs.report.history import Trend
from unbubble.jobs.report.page import Subject, on_records, render
from unbubble.jobs.report.verdict import cost, judge
from unbubble.jobs.results.summary import Estimate
from unbubble.settings import Settings

GRAPH = generate(600, undeclared=0.1)
PLAIN = {"predictor": "resource-allocation"}
ODD = ['<img src="x"><script>alert(1)</script>', "женщины", "مجموعة", "组", "W" * 70]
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


def judged(low, high, run=None, **changes):
    found = Estimate() if low is None else Estimate(value=(low + high) / 2, low=low, high=high)
    usual = {"q_before": 0.1, "bound": "target", "plain_accepted_modred": found}
    changes = {"accepted_modred": found, **usual, **changes}
    summary = summary_of().model_copy(update=run)
    return judge(summary, summary.attributes[0].model_copy(update=changes))


@pytest.mark.parametrize(
    ("low", "high", "changes", "tone", "words"),
    [
        (1.0, 1.4, {}, "good", "and meets the target"),
        (0.9, 1.4, {}, "good", "may meet the target.*not confirmed"),
        (0.2, 0.6, {"bound": "accuracy budget"}, "unsure", "falls short.*budget stopped"),
        (0.2, 0.6, {"bound": "no room"}, "unsure", "falls short.*out of reach"),
        (0.2, 0.6, {"bound": None}, "unsure", "falls short.*target is 1"),
        (0.2, 0.6, {}, "unsure", "falls short.*held-out links did not"),
        (-1, 4, {}, "unsure", "Too uncertain"),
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
    assert re.search(words, f"{verdict.headline} {verdict.text}")


def test_the_verdict_gives_its_cautions():
    group = summary_of().attributes[0].groups[0]
    hurt = group.model_copy(update={"recall": Estimate(value=0.7 * group.plain_recall.value)})
    assert judged(1, 2, groups=[]).cautions == []
    thin, one_group, recall = judged(1, 2, declared=group.people, groups=[hurt]).cautions
    assert "covers them alone" in thin
    assert "one group" in one_group
    assert f"for: {group.name}." in recall
    dear = summary_of().model_copy(update={"accuracy_loss": Estimate(value=0.12)})
    assert "12.0% of the hits, over the budget of 10%" in cost(dear)


def test_a_graph_too_small_to_rehearse_still_gets_a_page():
    page = page_of(summary_of(nx.karate_club_graph(), "club"))
    assert "too small to rehearse" in page
    assert "There is no curve" in page
    assert "No group has 10 people" in page_of(
        summary_of(nx.karate_club_graph().subgraph(range(5, 14)), "club")
    )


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
    assert f"previous run's 1,500 suggestions, {neo.runs()[1]['real_accepted']} (" in page


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Install chromium to test the page.")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


def two_groups(path):
    records = [record(day, **REAL, fingerprint=day > 9) for day in range(30, 0, -1)]
    path.write_text(render(on_records("friends", records)), "utf-8")
    return ["female", "male", "Real outcomes", "Trends"]


def eighteen_groups(path):
    nodes, edges = datasets.files("lastfm-asia")
    flags = ["--protected", "country", "--predictor", PLAIN["predictor"], "--out", path]
    assert "By country:" in command("--nodes", nodes, "--edges", edges, *flags)
    return ["0.7508", "R 17"]


def odd_names(path):
    rng = np.random.default_rng(0)
    columns = {"<b>few</b>": ODD[::2], "некоторые": [*ODD, 1, 2, 3], "most": range(25)}
    attributes = [
        Attribute.from_values(name, rng.choice(np.array(values, object), GRAPH.n).tolist())
        for name, values in columns.items()
    ]
    graph = replace(GRAPH, protected=tuple(attributes))
    summary = summary_of(graph, (*columns, "age"))
    path.write_text(render(Subject(ODD[0], "A run", summary, {"label": ODD[0]})), "utf-8")
    return [*ODD, *columns, "(smaller groups)", "r of today's links"]


FAULTS = """() => [...document.querySelectorAll('body *')].filter(e => {
    const box = e.getBoundingClientRect(), text = e.children.length == 0 && e.textContent.trim();
    return box.left < 0 || box.right > innerWidth
        || (text && parseFloat(getComputedStyle(e).fontSize) < 11)
        || e.matches('script, img, svg:not([aria-hidden]):not([aria-label])')
        || (e.matches('th, td') && e.scrollWidth > e.clientWidth + 1);
}).map(e => e.outerHTML.slice(0, 120))"""


@pytest.mark.parametrize("write", [two_groups, eighteen_groups, odd_names])
def test_the_page_fits_any_screen_and_stands_alone(browser, write, tmp_path):
    path, requests, errors = tmp_path / "report.html", [], []
    expected = write(path)
    page = browser.new_page(offline=True)
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.goto(path.as_uri())
    for width, media in ((360, "screen"), (1280, "screen"), (690, "print")):
        page.set_viewport_size({"width": width, "height": 740})
        page.emulate_media(media=media)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate(FAULTS) == []
        assert page.locator(".verdict h2").first.bounding_box()["y"] < 400
    text = page.inner_text("body")
    assert [part for part in expected if part not in text] == []
    assert not re.search(r"\bnan\b|None(?! are)", text)
    assert (requests, errors) == ([path.as_uri()], [])
