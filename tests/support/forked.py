"""Run the command in a real process of its own, without paying for Python's start each time."""

import multiprocessing
import os
import sys
import time

from tests.support.proxy import PATIENCE

_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(["tests.support.warm"])
# Small steps, so that a small graph takes many statements to read and to write.
PAGE, BATCH = 25, 100


class Command:
    """`unbubble ARGUMENTS` in a folder. It starts at once, and does not outlive `with`."""

    def __init__(self, folder, *arguments, env={}, small_steps=False):  # noqa: B006
        self._stem = folder / f"output-{time.monotonic_ns()}"
        for stream in ("out", "err"):
            self._stem.with_suffix(f".{stream}").touch()
        given = (folder, self._stem, list(map(str, arguments)), env, small_steps)
        self._process = _PROCESSES.Process(target=_main, args=given)
        self._process.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.join()

    @property
    def out(self):
        return self._stem.with_suffix(".out").read_text("utf-8")

    @property
    def err(self):
        return self._stem.with_suffix(".err").read_text("utf-8")

    def signal(self, number):
        os.kill(self._process.pid, number)

    @property
    def pid(self):
        return self._process.pid

    def wait(self):
        """Return the exit code, which is minus the signal if one ended the process."""
        self._process.join(PATIENCE)
        assert self._process.exitcode is not None, self.err
        return self._process.exitcode


def finished(folder, *arguments, **options):
    with Command(folder, *arguments, **options) as command:
        command.wait()
    return command


def succeeded(folder, *arguments, **options):
    command = finished(folder, *arguments, **options)
    assert command.wait() == 0, command.err
    return command


def _main(folder, stem, arguments, env, small_steps):
    from unbubble.cli import main
    from unbubble.connector.neo4j import publisher, reader

    os.chdir(folder)
    for name in [name for name in os.environ if name.startswith("NEO4J_")]:
        del os.environ[name]
    os.environ.update(env)
    for number, stream in ((1, "out"), (2, "err")):
        os.dup2(os.open(stem.with_suffix(f".{stream}"), os.O_WRONLY), number)
    if small_steps:
        reader.PAGE, publisher.RELATIONSHIPS_PER_BATCH = PAGE, BATCH
    sys.argv = ["unbubble", *arguments]
    main()
