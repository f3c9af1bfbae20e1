"""Real servers for the database tests, each started once, and the marks that sort the tests."""

import os
from pathlib import Path

import pytest

from tests.support.neo import Neo
from unbubble.connector.local_server.server import LocalServer
from unbubble.connector.local_server.settings import NEWEST, OLDEST

# The servers live briefly and do little, so the JVM's best compiler would cost more than it saves.
os.environ.setdefault(
    "JAVA_TOOL_OPTIONS",
    "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xms512m "
    "-XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote",
)
RELEASES = {"5.26": (OLDEST, 5), "newest-cypher5": (NEWEST, 5), "newest-cypher25": (NEWEST, 25)}
CHOSEN = os.environ.get("UNBUBBLE_NEO4J", ",".join(RELEASES)).split(",")
# For a test that no release could change. It shares the first configuration's server.
on_one_server = pytest.mark.parametrize("server", CHOSEN[:1], indirect=True)
# For a test of the server's conduct, whose statements other tests run in both versions of Cypher.
on_each_release = pytest.mark.parametrize(
    "server", list({RELEASES[name][0]: name for name in CHOSEN}.values()), indirect=True
)
SYSTEM = Path(__file__).with_name("system")
SLOW_FIXTURES = {"server", "small_server", "browser"}
COSTLY_FIXTURES = {"browser", "client", "scorer"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark what is slow by its nature, and send tests that share a costly fixture to one worker."""
    for item in items:
        if SYSTEM in item.path.parents or SLOW_FIXTURES & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)
        if hasattr(item, "callspec") and "server" in item.callspec.params:
            item.add_marker(pytest.mark.xdist_group(item.callspec.params["server"]))
        elif COSTLY_FIXTURES & set(item.fixturenames):
            item.add_marker(pytest.mark.xdist_group(item.path.stem))
    if "PYTEST_XDIST_WORKER" in os.environ:
        # The quick tests go last, so that neither worker is left waiting for the other.
        items.sort(key=lambda item: not item.get_closest_marker("slow"))


@pytest.fixture(scope="session", params=CHOSEN)
def server(request):
    version, cypher = RELEASES[request.param]
    with LocalServer(version, cypher=cypher) as running:
        yield running


@pytest.fixture
def neo(server, tmp_path):
    """An empty database."""
    with Neo(server, tmp_path) as database:
        database.wipe()
        yield database
