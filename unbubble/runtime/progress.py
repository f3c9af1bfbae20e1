"""How long work reports on itself: log lines always, and bars when the CLI installs a display."""

import logging
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, TypeVar

import psutil

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

T = TypeVar("T")
log = logging.getLogger("unbubble")
display: ContextVar["Progress | None"] = ContextVar("display", default=None)
_task: ContextVar["TaskID | None"] = ContextVar("task", default=None)


@contextmanager
def step(name: str) -> Iterator[dict[str, int]]:
    """Show a named step, then log its time, the memory in use and any counts put in the dict."""
    bars, counts, started = display.get(), dict[str, int](), time.perf_counter()
    task = bars.add_task(name, total=None) if bars else None
    token = _task.set(task)
    try:
        yield counts
    finally:
        _task.reset(token)
        if bars and task is not None:
            bars.remove_task(task)
    seconds = round(time.perf_counter() - started, 2)
    memory = psutil.Process().memory_info().rss >> 20
    log.info(
        "%s: %s%.2f s, %d MB",
        name,
        "".join(f"{count:,} {what.replace('_', ' ')}, " for what, count in counts.items()),
        seconds,
        memory,
        extra={"step": name, "seconds": seconds, "memory_mb": memory, **counts},
    )


def track(items: Iterable[T], total: int) -> Iterator[T]:
    """Yield the items, moving the bar of the current step."""
    for done, item in enumerate(items, 1):
        yield item
        advance(done, total)


def advance(done: int, total: int) -> None:
    """Move the bar of the current step."""
    bars, task = display.get(), _task.get()
    if bars and task is not None:
        bars.update(task, total=total, completed=min(done, total))
