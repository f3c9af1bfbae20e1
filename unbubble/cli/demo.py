"""The demo: a generated community in a throwaway Neo4j of its own."""

import os
import signal
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option, echo

import unbubble
from unbubble.cli.console import say, working

if TYPE_CHECKING:
    from unbubble.connector.local_server.server import LocalServer

_SHOWN_PEOPLE, _SHOWN_RANKS = 3, 5
_JOBS = {
    "friends": {
        "label": "Person",
        "key": "id",
        "relationships": ["KNOWS"],
        "memberships": ["MEMBER_OF"],
        "within": ["tenant"],
        "suggestable": "discoverable",
        "protected": ["gender"],
        "infer": "decoupled",
    }
}
_RULES = (
    "Nobody is suggested across tenants, nor anyone who has opted out. Shared groups count as "
    "evidence."
)


def demo(
    people: Annotated[int, Option(min=100, max=1_000_000, help="How many to generate.")] = 5000,
    keep: Annotated[
        bool, Option("--keep", "--stay", help="Stay up for your own queries, until Ctrl-C.")
    ] = False,
) -> None:
    """Start a local Neo4j, load a generated community, run the job and show the results."""
    from unbubble.algorithms.simulation.synthetic import generate_application
    from unbubble.connector.local_server.server import LocalServer
    from unbubble.cypher import statement
    from unbubble.jobs.report.wording import describe
    from unbubble.settings.config import Config

    server = LocalServer()
    try:
        with working():
            server.preload(generate_application(people)).start()
        with server.driver() as driver:
            config = Config.model_validate({"neo4j": {"uri": server.uri}, "jobs": _JOBS})
            with working():
                result = unbubble.run(config, driver=driver)
            query = statement("read/demo_list")
            echo(f"\n{query}")
            for person in range(_SHOWN_PEOPLE):
                echo(f"Person {person} may know:")
                for rank, other, reason in driver.execute_query(query, id=person)[0][:_SHOWN_RANKS]:
                    echo(f"  {rank}. person {other:<7} {reason}")
        assert result.summary
        say(["", _RULES, *describe(result.summary)])
        if keep:
            _stay(server)
    finally:
        server.close()


def _stay(server: "LocalServer") -> None:
    import tomli_w

    with tempfile.TemporaryDirectory(prefix="unbubble-demo-") as folder:
        # The folder is private to this user, and keeps the password off the screen.
        config, secret = Path(folder, "config.toml"), Path(folder, "password")
        secret.write_text(server.password)
        connection = {"uri": server.uri, "password_file": os.fspath(secret)}
        config.write_text(tomli_w.dumps({"neo4j": connection, "jobs": _JOBS}), "utf-8")
        echo(
            f"\nNeo4j is at {server.uri}, for user neo4j, with the password in {secret}.\n"
            f"Try: unbubble report --config {config} --out report.html\n"
            "Ctrl-C stops the server and deletes its data."
        )
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            while server.pid:
                time.sleep(0.5)
