"""What the commands can do, Python can do."""

import networkx as nx
import pytest

import unbubble
from tests.conftest import on_one_server

CLUB = nx.karate_club_graph()
PLAIN = {"predictor": "resource-allocation"}


def test_every_exported_name_loads():
    assert all(callable(getattr(unbubble, name)) for name in unbubble.__all__)


def test_the_variable_fixes_randomised_response(monkeypatch):
    graph = unbubble.generate(600)

    def donors(secret):
        monkeypatch.setenv("UNBUBBLE_SECRET", secret)
        made = unbubble.suggest(graph, protected="gender", **PLAIN)
        return made.suggestions.graph.donors["gender"].tolist()

    first = donors("one")
    assert donors("one") == first
    assert first not in (donors("two"), donors(""))


def test_outputs_are_written_and_never_over_an_input(tmp_path):
    out, page = tmp_path / "out.csv", tmp_path / "report.html"
    made = unbubble.suggest(CLUB, protected="club", out=str(out), **PLAIN)
    assert len(out.read_text().splitlines()) == len(made.suggestions) + 1
    with pytest.raises(unbubble.UnbubbleError, match="also an input"):
        unbubble.score(CLUB, str(out), protected="club", out=out)
    (verdict,) = unbubble.report(CLUB, protected="club", out=page, **PLAIN)
    assert verdict.startswith("By club") and "nothing was published" in page.read_text("utf-8")


@on_one_server
def test_the_life_of_a_job(neo):
    neo.load(unbubble.generate(200))
    config = neo.folder / "drafted.toml"
    with neo.server.driver() as driver:
        assert unbubble.init(config, driver=driver).job.protected == ["gender"]
        config = neo.config()
        job = unbubble.JobGraph(config, driver=driver)
        assert unbubble.check(config, driver=driver).jobs["friends"].people == 200
        assert not unbubble.status(config, driver=driver).fresh
        made = unbubble.run(config, driver=driver).summary.suggestions
        assert unbubble.status(config, driver=driver).fresh
        assert unbubble.audit(job).suggestions.audited == made
        assert len(unbubble.query(config, "suggestions", id=7, driver=driver)) == 10
        assert unbubble.report(job, out=neo.folder / "report.html")[0].startswith("By gender")
        assert unbubble.evaluate(job, post_processors="off", repeats=1, top_k=4).top_k == 4
        assert unbubble.clean(config, "friends", confirm=lambda _: False, driver=driver) == {}
        assert made in unbubble.clean(config, "friends", driver=driver).values()
        assert unbubble.audit(job).suggestions is None
