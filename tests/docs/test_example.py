"""The worked example gives the config and the list that it shows."""

from tests.conftest import on_one_server
from tests.docs.pages import EXAMPLE, snippets


@on_one_server
def test_the_worked_example(neo):
    (database,), (shown,), (screen,) = (snippets(EXAMPLE, x) for x in ("cypher", "toml", "console"))
    for statement in database.split(";"):
        neo.query(statement)
    done = neo.command("init", "--uri", neo.server.uri)
    assert done.wait() == 0, done.err
    config = neo.folder / "config.toml"
    written = config.read_text("utf-8")
    assert set(shown.splitlines()) <= {line.split("  # ")[0] for line in written.splitlines()}

    config.write_text(written.replace("# memberships", "memberships"), "utf-8")
    done = neo.command("run")
    assert done.wait() == 0, done.err
    assert "too little evidence" in done.out
    command, *rows = screen.splitlines()
    printed = neo.command(*command.split()[2:]).out
    assert [row.rstrip() for row in printed.splitlines()] == rows
