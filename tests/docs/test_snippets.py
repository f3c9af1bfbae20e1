"""The Python, Cypher and commands in the docs run as they are written."""

import re
import shlex

import networkx as nx
import pytest
import typer.main

from tests.docs.pages import DOCS, EXAMPLE, PAGES, holding, name_of, snippets
from tests.support.forked import succeeded
from tests.support.operating import GRAPH
from unbubble.cli import app
from unbubble.settings.config import load_config


def commands(page):
    text = "".join(snippets(page, "sh")).replace("\\\n", " ")
    return [shlex.split(line, comments=True) for line in re.findall(r"(?m)^unbubble (.*)", text)]


ON_FILES = [words for page in DOCS.glob("*.md") for words in commands(page) if "--nodes" in words]


@pytest.mark.parametrize("page", holding("python"), ids=name_of)
def test_python(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("".join(snippets(page, "python")), {})


@pytest.mark.parametrize("page", holding("toml"), ids=name_of)
def test_configs(page, tmp_path):
    for snippet in snippets(page, "toml"):
        (tmp_path / "config.toml").write_text(snippet, "utf-8")
        assert load_config(tmp_path / "config.toml").jobs


def test_cypher(neo):
    neo.load(GRAPH)
    neo.run()
    pages = (page for page in PAGES if page != EXAMPLE)
    for snippet in (snippet for page in pages for snippet in snippets(page, "cypher")):
        given = {"job": "friends", "id": 0, "other": 1}
        records, summary, _ = neo.driver.execute_query(snippet, given, database_="neo4j")
        assert records or summary.counters.contains_updates, snippet
        # A whole node or relationship would hand its sensitive properties to the application.
        assert not any(hasattr(cell, "element_id") for row in records for cell in row), snippet


def test_every_command_parses():
    group = typer.main.get_command(app)
    found = [words for page in PAGES for words in commands(page)]
    assert found
    for name, *arguments in found:
        group.commands[name].make_context(name, arguments)


@pytest.mark.slow
@pytest.mark.parametrize("words", sorted(ON_FILES), ids=lambda words: words[0])
def test_commands_on_files(words, tmp_path):
    club = nx.karate_club_graph()
    links, others = list(club.edges), list(nx.non_edges(club))
    tables = {
        "nodes": [("id", "gender"), *club.nodes(data="club")],
        "edges": [("source", "target"), *links[20:]],
        "pairs": [("source", "target"), *links[:10], *others[:10]],
        "train": [
            ("source", "target", "label"),
            *((*pair, 1) for pair in links[10:20]),
            *((*pair, 0) for pair in others[10:20]),
        ],
    }
    tables["theirs"], tables["new_links"] = tables["pairs"], tables["pairs"][:11]
    for name, rows in tables.items():
        (tmp_path / f"{name}.csv").write_text("\n".join(",".join(map(str, row)) for row in rows))
    done = succeeded(tmp_path, *words)
    written = [words[at + 1] for at, word in enumerate(words) if word in ("--out", "--plot")]
    assert all((tmp_path / name).stat().st_size for name in written) if written else done.out
