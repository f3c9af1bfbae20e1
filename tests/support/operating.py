"""What the tests of a job in service share."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import tomli_w

from tests.support.neo import JOB
from unbubble.algorithms.simulation.synthetic import generate
from unbubble.connector.neo4j.database import Database
from unbubble.settings.config import Connection, load_config

GRAPH = generate(120, undeclared=0.1)


def configure(neo, jobs, uri=None, **top):
    """Write a config with several jobs, and return it as loaded."""
    jobs = {name: JOB | settings for name, settings in jobs.items()}
    content = {**top, "neo4j": {"uri": uri or neo.server.uri}, "jobs": jobs}
    (neo.folder / "config.toml").write_text(tomli_w.dumps(content), "utf-8")
    return load_config(neo.folder / "config.toml")


def database_of(neo):
    return Database(Connection(uri=neo.server.uri), neo.driver)


def backdate(neo, hours):
    neo.query(
        "MATCH (r:UnbubbleRun) WITH r, duration({hours: $hours}) AS span "
        "SET r.started_at = r.started_at - span, r.finished_at = r.finished_at - span",
        hours=hours,
    )


def statuses(neo, job="friends"):
    return [run["status"] for run in neo.runs(job)]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)


class Background(subprocess.Popen):
    """A command in a process group of its own, which does not outlive `with`."""

    def __init__(self, neo, *arguments):
        self.path = neo.folder / f"log-{time.monotonic_ns()}"
        with self.path.open("w") as file:
            super().__init__(
                [sys.executable, "-m", "unbubble", *arguments],
                stdout=file,
                stderr=file,
                env=neo.env,
                cwd=neo.folder,
                start_new_session=True,
            )

    def __exit__(self, *_):
        self.kill_all()

    @property
    def log(self):
        return self.path.read_text("utf-8")

    def kill_all(self):
        with suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        self.wait()

    def stop(self):
        """Send SIGTERM, and return the exit code."""
        self.terminate()
        return self.wait(30)


@contextmanager
def publishing_held_up(neo):
    """Lock a person, so that a run cannot get past its first write of lists."""
    with neo.driver.session(database="neo4j") as session, session.begin_transaction() as lock:
        lock.run("MATCH (p:Person {id: 0}) SET p.locked = true").consume()
        yield
        lock.rollback()
