"""Work in steps, which shrink when Neo4j lacks memory and go round people who are locked."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from unbubble.connector.neo4j.database import LOCKED_SECONDS, Locked, OutOfDatabaseMemory, handling
from unbubble.runtime.progress import advance, log

T = TypeVar("T")
# A shortage may have been another transaction's doing, so after this long the steps grow again.
REGROW_SECONDS = 30
_PAUSE_SECONDS = 0.5
_PARTS = 8


class Batches:
    def __init__(self, size: int, smallest: int = 1) -> None:
        self.size = self._largest = max(size, smallest)
        self._smallest, self._short_at = smallest, -math.inf

    def run(self, attempt: Callable[[int], T]) -> T:
        """Return attempt(size), at the largest size that fits."""
        if time.monotonic() > self._short_at + REGROW_SECONDS:
            self.size = min(self.size * 2, self._largest)
        while (size := self.size) > self._smallest:
            try:
                with handling(OutOfDatabaseMemory):
                    return attempt(size)
            except OutOfDatabaseMemory:
                self._short_at = time.monotonic()
                self.size = min(self.size, max(size // 2, self._smallest))
                log.info("Neo4j is short of memory; going on in steps of %d.", self.size)
        return attempt(size)

    def over(self, total: int, attempt: Callable[[slice], T], at_once: int = 1) -> Iterator[T]:
        """Yield attempt(rows) for slices that cover range(total).

        They come in order, except that writes which the application holds up come last.
        """
        put_off: deque[range] = deque()
        if at_once == 1:
            yield from self._covering(range(total), attempt, put_off)
        else:
            pending: deque[Future[list[T]]] = deque()
            with ThreadPoolExecutor(at_once) as pool:
                start = 0
                while start < total or pending:
                    while start < total and len(pending) < at_once:
                        rows = range(start, min(start + self.size, total))
                        pending.append(pool.submit(list, self._covering(rows, attempt, put_off)))
                        start = rows.stop
                    yield from pending.popleft().result()
                    advance(start, total)
        if put_off:
            log.info("The application has locked some people; writing the others first.")
            yield from self._returning(put_off, attempt)

    def _covering(
        self, rows: range, attempt: Callable[[slice], T], put_off: deque[range]
    ) -> Iterator[T]:
        start = end = rows.start

        def step(size: int) -> T:
            nonlocal end
            end = min(start + size, rows.stop)
            with handling(Locked):
                return attempt(slice(start, end))

        while start < rows.stop:
            try:
                yield self.run(step)
            except Locked:
                put_off.append(range(start, end))
            start = end
            advance(start, rows.stop)

    def _returning(self, put_off: deque[range], attempt: Callable[[slice], T]) -> Iterator[T]:
        """Try the rows again in ever smaller parts, until only those that are held up wait."""
        moved = time.monotonic()
        while put_off:
            rows, waiting = put_off.popleft(), len(put_off)
            size = math.ceil(len(rows) / _PARTS)
            for at in range(0, len(rows), size):
                for result in self._covering(rows[at : at + size], attempt, put_off):
                    moved = time.monotonic()
                    yield result
            if len(rows) == 1 and len(put_off) > waiting:
                if time.monotonic() > moved + LOCKED_SECONDS:
                    raise Locked
                time.sleep(_PAUSE_SECONDS)
