"""Wrong addresses name their cause, and a restore or a full memory pool is outlasted."""

import shutil
import socket
import ssl
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from threading import Thread

import pytest
from neo4j.exceptions import TransientError

from tests.conftest import CHOSEN, RELEASES, on_one_server
from tests.support.neo import Neo
from tests.support.operating import GRAPH, Background, configure, database_of, statuses, wait_for
from unbubble.connector.local_server.server import LocalServer
from unbubble.connector.neo4j import batches, database
from unbubble.connector.neo4j.batches import Batches
from unbubble.connector.neo4j.database import Database
from unbubble.cypher.pack import find_query
from unbubble.errors import UnbubbleError
from unbubble.settings.config import Connection

SCHEMES = pytest.mark.parametrize("scheme", ["bolt", "neo4j"])
# Tests of one group go to one worker, which starts their server once.
on_the_small_server = pytest.mark.xdist_group("small")


@contextmanager
def listening(serve):
    """Serve a loopback port, and yield its number."""

    def handle(client):
        with client, suppress(OSError):
            serve(client)

    def accept():
        with suppress(OSError):
            while True:
                Thread(target=handle, args=(door.accept()[0],), daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as door:
        Thread(target=accept, daemon=True).start()
        yield door.getsockname()[1]
        door.shutdown(socket.SHUT_RDWR)


def relay(client, server, change=lambda reply: reply):
    with socket.create_connection(("127.0.0.1", server.port)) as upstream:

        def replies():
            with suppress(OSError):
                while data := upstream.recv(1 << 16):
                    client.sendall(change(data))

        Thread(target=replies, daemon=True).start()
        while data := client.recv(1 << 16):
            upstream.sendall(data)


@pytest.fixture
def certificate(tmp_path):
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    path = tmp_path / "own.pem"
    options = "-x509 -newkey rsa:2048 -nodes -subj /CN=db -addext subjectAltName=DNS:db.invalid"
    files = ["-keyout", tmp_path / "own.key", "-out", path]
    subprocess.run(["openssl", "req", *options.split(), *files], check=True, capture_output=True)
    return path


@pytest.fixture
def tls_port(server, certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, certificate.with_suffix(".key"))

    def serve(client):
        with context.wrap_socket(client, server_side=True) as secured:
            relay(secured, server)

    with listening(serve) as port:
        yield port


def fault(uri):
    with Database(Connection(uri=uri)) as db, pytest.raises(UnbubbleError) as caught:
        db.value("RETURN 1")
    return str(caught.value)


@pytest.fixture(autouse=True)
def password(request, monkeypatch):
    served = "server" in request.fixturenames
    monkeypatch.setenv(
        "NEO4J_PASSWORD", request.getfixturevalue("server").password if served else ""
    )


@on_one_server
@SCHEMES
def test_tls_faults(server, tls_port, certificate, scheme, monkeypatch):
    assert "does not speak TLS" in fault(f"{scheme}+s://127.0.0.1:{server.port}")
    assert f"requires TLS. Use the scheme {scheme}+s://" in fault(
        f"{scheme}://127.0.0.1:{tls_port}"
    )
    assert "is not trusted: self" in fault(f"{scheme}+s://127.0.0.1:{tls_port}")
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert "mismatch" in fault(f"{scheme}+s://127.0.0.1:{tls_port}")


@SCHEMES
@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (b"HTTP/1.1 400 Bad Request\r\n\r\n", "speaks HTTP"),
        (b"SSH-2.0-OpenSSH_9.2\r\n", "does not speak Bolt"),
        (b"no", "does not speak Bolt"),
        (bytes(4), "too old a Bolt protocol"),
        (b"", "gives no answer"),
    ],
)
def test_a_port_that_is_not_bolts(scheme, answer, cause):
    with listening(lambda client: client.recv(4096) and client.sendall(answer)) as port:
        assert cause in fault(f"{scheme}://127.0.0.1:{port}")


@SCHEMES
def test_a_host_name_that_does_not_resolve(scheme, monkeypatch):
    def unknown(*_, **__):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    monkeypatch.setattr(socket, "getaddrinfo", unknown)
    assert "does not resolve" in fault(f"{scheme}://db.invalid")


@on_one_server
def test_routing_to_an_address_where_nothing_listens(server):
    def advertise(reply):
        for real in (port, server.port):
            reply = reply.replace(b":%d" % real, b":%d" % closed.getsockname()[1])
        return reply

    with socket.socket() as closed, listening(lambda end: relay(end, server, advertise)) as port:
        closed.bind(("127.0.0.1", 0))
        assert "advertised_address" in fault(f"neo4j://127.0.0.1:{port}")
        with Database(Connection(uri=f"bolt://127.0.0.1:{port}")) as direct:
            assert direct.value("RETURN 1") == 1


@pytest.fixture(scope="module")
def small_server():
    version, cypher = RELEASES[CHOSEN[0]]
    settings = {
        "dbms.memory.transaction.total.max": "32m",
        "db.transaction.bookmark_ready_timeout": "1s",
    }
    with LocalServer(version, cypher=cypher, settings=settings) as running:
        yield running


@pytest.fixture
def small(small_server, tmp_path):
    with Neo(small_server, tmp_path) as neo:
        yield neo


def gather(neo, size):
    """Hold `size` times 250,000 numbers in the server's memory."""
    text = "UNWIND range(1, $n) AS i WITH collect(toFloat(i)) AS held RETURN size(held)"
    return database_of(neo).value(text, n=int(size * 250_000))


@on_the_small_server
def test_a_full_memory_pool_is_waited_for(small):
    steps = Batches(2)
    with ThreadPoolExecutor(2) as pool:
        with ExitStack() as application, pytest.raises(TransientError, match="total.max"):  # noqa: RUF043
            try:
                while True:
                    session = application.enter_context(small.driver.session(database="neo4j"))
                    hog = session.begin_transaction()
                    hog.run("UNWIND range(1, 2000) AS i CREATE (:Hog {i: i})").consume()
            finally:
                stepped = pool.submit(steps.run, lambda size: gather(small, size / 2))
                alone = pool.submit(gather, small, 0.5)
                time.sleep(1)
                assert not stepped.done()
                assert not alone.done()
        assert (stepped.result(), alone.result()) == (250_000, 125_000)


@on_the_small_server
def test_a_step_that_never_fits_the_pool_is_halved_and_grows_again(small, monkeypatch):
    monkeypatch.setattr(database, "POOL_SECONDS", 0.2)
    steps = Batches(16)
    assert steps.run(lambda size: gather(small, size)) == steps.size * 250_000
    shrunk = steps.run(lambda size: size)
    assert shrunk <= 4
    monkeypatch.setattr(batches, "REGROW_SECONDS", 0)
    assert [steps.run(lambda size: size) for _ in range(5)][::4] == [2 * shrunk, 16]


@on_the_small_server
def test_a_scheduler_goes_on_after_a_restore(small, tmp_path):
    server, backup = small.server, tmp_path / "backup"
    small.load(GRAPH)
    shutil.copytree(server.home / "data", backup)
    for turn in range(300):
        small.query("MERGE (n:Counter) SET n.turn = $turn", turn=turn)
    configure(small, {"friends": {"retry_seconds": 0.1}})
    with Background(small, "schedule", "--poll-seconds=0.2") as scheduler:
        small.query(find_query("request-run").text, job="friends")
        wait_for(lambda: "published as run" in scheduler.log)
        server.kill()
        shutil.rmtree(server.home / "data")
        shutil.copytree(backup, server.home / "data")
        server.start()
        with Neo(server, tmp_path) as restored:
            assert not restored.runs()
            restored.query(find_query("request-run").text, job="friends")
            wait_for(lambda: statuses(restored) == ["published"], 90)
        assert scheduler.stop() == 0
