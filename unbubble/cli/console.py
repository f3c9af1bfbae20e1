"""What the CLI prints: results on standard output; progress, logs and errors on standard error."""

import io
import logging
import shutil
import signal
import sys
import textwrap
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from unbubble.jobs.report.words import Block

log = logging.getLogger("unbubble")


class LogFormat(StrEnum):
    AUTO = "auto"
    PLAIN = "plain"
    JSON = "json"


_format = LogFormat.AUTO


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(version("unbubble"))
        raise typer.Exit


def configure(
    log_format: Annotated[
        LogFormat,
        typer.Option(envvar="UNBUBBLE_LOG_FORMAT", help="auto shows progress bars on a terminal."),
    ] = LogFormat.AUTO,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    global _format
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    _format = LogFormat.PLAIN if log_format == "auto" and not sys.stderr.isatty() else log_format
    handler = _CurrentStderr()
    if _format == "json":
        from pythonjsonlogger.json import JsonFormatter

        handler.setFormatter(JsonFormatter("%(levelname)s %(message)s", timestamp=True))
    elif _format == "plain":
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    log.handlers, log.propagate = [handler], False
    log.setLevel(logging.INFO)


class _CurrentStderr(logging.Handler):
    """Progress bars replace `sys.stderr` while they show, to keep lines above themselves."""

    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr, flush=True)


@contextmanager
def working() -> Iterator[None]:
    """Show the steps inside as progress bars, on a terminal."""
    if _format != "auto":
        yield
        return
    from rich.console import Console
    from rich.progress import Progress

    from unbubble.runtime.progress import display

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:
        token = display.set(bars)
        try:
            yield
        finally:
            display.reset(token)


def say(paragraphs: Iterable[str]) -> None:
    """Print paragraphs: wrapped on a terminal, and one a line otherwise."""
    width = min(shutil.get_terminal_size().columns, 100)
    for text in paragraphs:
        typer.echo(
            textwrap.fill(text, width, subsequent_indent="  ") if sys.stdout.isatty() else text
        )


def show(blocks: Iterable["Block"]) -> None:
    """Print paragraphs and tables."""
    from rich.console import Console
    from rich.table import Column, Table

    # Users' text is never markup, and no table is cropped to fit.
    console = Console(markup=False, emoji=False, highlight=False, width=1000)
    for block in blocks:
        if isinstance(block, str):
            say([block])
        else:
            label, *figures = block.head
            columns = (Column(name, justify="right") for name in figures)
            table = Table(label, *columns, box=None, padding=(0, 0, 0, 2))
            for row in block.rows:
                table.add_row(*row)
            console.print(table)
        typer.echo()


def fail(message: str) -> None:
    if _format == "json":
        log.error("%s", message)
    else:
        typer.echo(f"Error: {message}", err=True)


def print_json(value: object) -> None:
    from pydantic_core import to_json

    typer.echo(to_json(value, indent=2, inf_nan_mode="null"))


def print_table(rows: list[dict[str, Any]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    if not rows:
        typer.echo("No rows.")
        return
    filled = [name for name in rows[0] if any(row[name] is not None for row in rows)] or [*rows[0]]
    table = Table(*(Column(name, overflow="fold") for name in filled), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(_cell(row[name]) for name in filled))
    width = None if sys.stdout.isatty() else 10_000
    Console(width=width, markup=False, emoji=False, highlight=False).print(table)


def _cell(value: object) -> str:
    match value:
        case None:
            return ""
        case float():
            return f"{value:z.4f}"
        case datetime():
            return f"{value:%Y-%m-%d %H:%M:%S} UTC"
        case list():
            return ", ".join(map(_cell, value))
    # A key could hold codes that a terminal would obey.
    return str(value) if str(value).isprintable() else repr(value)


@contextmanager
def interrupted_by_signals() -> Iterator[None]:
    """Make SIGTERM act as Ctrl-C does, once: a second one must not cut the tidying up short."""

    def interrupt(*_: object) -> None:
        signal.signal(signal.SIGTERM, lambda *_: None)
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        raise KeyboardInterrupt

    before = {kind: signal.signal(kind, interrupt) for kind in (signal.SIGTERM, signal.SIGINT)}
    try:
        yield
    finally:
        for kind, handler in before.items():
            if signal.getsignal(kind) is interrupt:
                signal.signal(kind, handler)
