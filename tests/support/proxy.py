"""A loopback TCP proxy between a run and Neo4j, to make faults strike at a chosen moment."""

import re
import socket
from contextlib import suppress
from importlib.resources import files
from threading import Event, Lock, Thread

PATIENCE = 240


def happens(event):
    assert event.wait(PATIENCE), "it never happened"


class Trap:
    """Holds back the nth use of one of the job's statements, and then the reply to it."""

    def __init__(self, statement, nth):
        text = (files("unbubble.cypher") / "job" / f"{statement}.cypher").read_bytes()
        self._marker = max(re.split(rb"\{\{\w+\}\}", text), key=len)
        self._left = nth
        self.sprung, self.sent, self.released = Event(), Event(), Event()

    def catches(self, data):
        if self._marker not in data:
            return False
        self._left -= 1
        return self._left == 0

    def wait(self):
        happens(self.sprung)

    def send(self):
        """Let the server have the statement, while the run still waits for the reply."""
        self.wait()
        self.sent.set()

    def release(self):
        self.sent.set()
        self.released.set()


class Proxy:
    def __init__(self, server):
        self._upstream = ("127.0.0.1", server.port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.uri = f"bolt://127.0.0.1:{self._listener.getsockname()[1]}"
        self.links, self._traps, self._lock = [], [], Lock()

    def __enter__(self):
        Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        _close(self._listener)
        for link in self.links:
            link.cut()
        for trap in self._traps:
            trap.release()

    def trap(self, statement, nth=1):
        self._traps.append(Trap(statement, nth))
        return self._traps[-1]

    def _caught(self, data):
        with self._lock:
            return next((trap for trap in self._traps if trap.catches(data)), None)

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                try:
                    server = socket.create_connection(self._upstream)
                except OSError:
                    _close(client)
                else:
                    self.links.append(_Link(client, server, self._caught))


class _Link:
    """One connection. While `silent` it swallows what it is sent, as a firewall does."""

    def __init__(self, client, server, caught):
        self._client, self._server, self._caught = client, server, caught
        self.open, self.silent, self.swallowed, self._trap = True, False, 0, None
        for end, pump in ((client, self._requests), (server, self._replies)):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            Thread(target=self._pump, args=(end, pump), daemon=True).start()

    def cut(self):
        self.open = False
        _close(self._client)
        _close(self._server)

    def _pump(self, end, forward):
        with suppress(OSError):
            while data := end.recv(1 << 20):
                forward(data)
        self.cut()

    def _requests(self, data):
        if self.silent:
            self.swallowed += len(data)
            return
        if trap := self._caught(data):
            self._trap = trap
            trap.sprung.set()
            trap.sent.wait()
        self._server.sendall(data)

    def _replies(self, data):
        if self._trap:
            self._trap.released.wait()
        self._client.sendall(data)


def _close(end):
    # Closing alone would not wake a thread that is waiting on the socket.
    with suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)
    end.close()
