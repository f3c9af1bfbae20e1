"""Commands that take a graph, in files or a job's."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option, echo

import unbubble
from unbubble.algorithms.inference import METHODS
from unbubble.cli import options as o
from unbubble.cli.console import say, show, working
from unbubble.settings.declared import Evaluating, Simulating, refuse, used_by
from unbubble.settings.kinds import settings_of

_ANY_GRAPH = o.JOB | o.FILES | o.EXCLUDE


@o.takes(used_by("suggest"), o.FILES | o.EXCLUDE)
def suggest(out: o.Out, json: o.Json = False, **given: Any) -> None:
    """Make fair suggestions for a graph in CSV files."""
    from unbubble.jobs.report.wording import describe

    with working():
        summary = unbubble.suggest(o.graph(given), out=out, **given).summary
    _print(summary, json, lambda: say([*describe(summary), f"Wrote {out}."]))


@o.takes(used_by("infer"), o.JOB | o.FILES, but=("protected", "infer"))
def infer(
    out: o.Out,
    attribute: Annotated[str, Option(help="The column to fill in.")],
    method: Annotated[str, Option(help=f"{', '.join(METHODS)}.")] = "auto",
    **given: Any,
) -> None:
    """Estimate an attribute for people who did not declare it."""
    with working():
        found = unbubble.infer(o.graph(given), attribute=attribute, method=method, out=out, **given)
    say([found.note, f"Wrote {out}. It is as sensitive as the attribute itself."])


@o.takes(used_by("score"), o.FILES | {"train": o.file("CSV to learn from: source,target,label.")})
def score(
    pairs: Annotated[Path, Option(help="CSV of pairs to score: source,target.")],
    out: o.Out,
    json: o.Json = False,
    **given: Any,
) -> None:
    """Score given pairs, and predict which are links."""
    from unbubble.jobs.report.wording import describe_scores

    with working():
        summary = unbubble.score(o.graph(given), pairs, out=out, **given).summary
    _print(summary, json, lambda: say([*describe_scores(summary), f"Wrote {out}."]))


@o.takes(
    used_by("the ranking protocol") + settings_of(Evaluating),
    _ANY_GRAPH,
    but=("predictor", "predictor_options", "fairness", "fairness_options"),
)
def evaluate(plot: o.Plot = None, json: o.Json = False, **given: Any) -> None:
    """Compare methods on links, or values, that are hidden from them or formed later."""
    if given["exclude"] and given.get("protocol") == "inference":
        refuse({"exclude"}, "the inference protocol")
    with working():
        result = unbubble.evaluate(o.graph(given), plot=plot, **given)
    _print(result, json, lambda: show(result.describe()), plot)


_AUDITED = {
    "suggestions": o.file("CSV of any system's suggestions: source,target.  [default: the job's]"),
    "formed": o.file("CSV of the links that formed afterwards: source,target."),
}


@o.takes(used_by("audit"), o.JOB | o.FILES | _AUDITED)
def audit(json: o.Json = False, **given: Any) -> None:
    """Measure segregation today, and what any system's suggestions would do to it."""
    from unbubble.jobs.report.audit import describe_audit

    with working():
        result = unbubble.audit(o.graph(given), **given)
    _print(result, json, lambda: show(describe_audit(result)))


@o.takes(used_by("simulate") + settings_of(Simulating), _ANY_GRAPH)
def simulate(plot: o.Plot = None, json: o.Json = False, **given: Any) -> None:
    """Follow segregation through many rounds of suggest-and-accept, against Adamic-Adar."""
    from unbubble.jobs.report.simulation import describe_simulation

    with working():
        result = unbubble.simulate(o.graph(given), plot=plot, **given)
    _print(result, json, lambda: show(describe_simulation(result)), plot)


@o.takes(used_by("report"), _ANY_GRAPH)
def report(
    out: Annotated[Path, Option(help="The page to write.")] = Path("report.html"), **given: Any
) -> None:
    """Write one HTML page on a job's last published run, or on a new run on files."""
    with working():
        verdicts = unbubble.report(o.graph(given, job_by_default=True), out=out, **given)
    say([*verdicts, f"Wrote {out}."])


@o.takes(used_by("explain"), _ANY_GRAPH)
def explain(
    id: Annotated[str, Option(help="The key of the person whose list it is.")],
    other: Annotated[str, Option(help="The key of the person who is in it, or is not.")],
    json: o.Json = False,
    **given: Any,
) -> None:
    """Say why someone is in a person's list, or the first thing that kept them out.

    It takes a job's standing list, or a new run on files. Exits with 1 if a key is nobody's.
    """
    with working():
        found = unbubble.explain(o.graph(given, job_by_default=True), id=id, other=other, **given)
    _print(found, json, lambda: say(found.lines))
    raise Exit(found.cause == "no_such_person")


def _print(result: Any, json: bool, in_words: Callable[[], None], plot: Path | None = None) -> None:
    if json:
        echo(result.model_dump_json(indent=2))
    else:
        in_words()
    if plot:
        echo(f"Wrote {plot}.", err=json)


COMMANDS = (suggest, infer, score, evaluate, audit, simulate, report, explain)
