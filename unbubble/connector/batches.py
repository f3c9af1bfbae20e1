"""Work in steps of a size that is halved, for good, whenever Neo4j lacks the memory."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from unbubble.connector.database import OutOfDatabaseMemory
from unbubble.progress import advance, log

T = TypeVar("T")


class Batches:
    def __init__(self, size: int, smallest: int = 1) -> None:
        self.size, self._smallest = max(size, smallest), smallest

    def run(self, attempt: Callable[[int], T]) -> T:
        """Return attempt(size), at the largest size that fits."""
        while True:
            size = self.size
            try:
                return attempt(size)
            except OutOfDatabaseMemory:
                if size <= self._smallest:
                    raise
                self.size = min(self.size, max(size // 2, self._smallest))
                log.info("Neo4j is short of memory; going on in steps of %d.", self.size)

    def over(self, total: int, attempt: Callable[[slice], T], at_once: int = 1) -> Iterator[T]:
        """Yield attempt(rows) for slices that cover range(total), in order."""
        if at_once == 1:
            yield from self._covering(0, total, attempt)
            return
        pending: deque[Future[list[T]]] = deque()
        with ThreadPoolExecutor(at_once) as pool:
            start = 0
            while start < total or pending:
                while start < total and len(pending) < at_once:
                    stop = min(start + self.size, total)
                    pending.append(pool.submit(list, self._covering(start, stop, attempt)))
                    start = stop
                yield from pending.popleft().result()
                advance(start, total)

    def _covering(self, start: int, stop: int, attempt: Callable[[slice], T]) -> Iterator[T]:
        def step(size: int) -> tuple[T, int]:
            end = min(start + size, stop)
            return attempt(slice(start, end)), end

        while start < stop:
            result, start = self.run(step)
            yield result
            advance(start, stop)
