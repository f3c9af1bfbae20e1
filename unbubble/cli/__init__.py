"""The `unbubble` command. It parses and prints. The work is loaded on use, so --help is instant."""

import atexit
import gc
import sys

import typer

from unbubble.cli import console, demo, graphs, jobs
from unbubble.errors import UnbubbleError

app = typer.Typer(
    help="People you may know, for Neo4j: accurate suggestions that reduce segregation.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    # Rich tracebacks can show local variables, which may hold protected values.
    pretty_exceptions_enable=False,
)
app.callback()(console.configure)
for command in (demo.demo, *jobs.COMMANDS, *graphs.COMMANDS):
    app.command()(command)


def main() -> None:
    # Loading numba makes a million objects that are never garbage. Searching them for cycles, as
    # they load and again on exit, would take a fifth of a small run.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    try:
        app(prog_name="unbubble")
    except UnbubbleError as error:
        console.fail(str(error))
        sys.exit(1)
    except MemoryError:
        console.fail("This machine ran out of memory. Lower top_k, or use a larger machine.")
        sys.exit(1)
