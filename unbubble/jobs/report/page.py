"""One self-contained HTML page on a run, for a reader who was not there."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from unbubble.connector.files.output import write_bytes
from unbubble.errors import UnbubbleError
from unbubble.jobs.inputs.sources import JobGraph
from unbubble.jobs.report import advice, charts, verdict, wording, words
from unbubble.jobs.report.experiment import describe_experiment
from unbubble.jobs.report.history import Outcomes, Record, Run, Seen, Trend, runs_of
from unbubble.jobs.results.experiment import Experiment
from unbubble.jobs.results.summary import Summary
from unbubble.jobs.statistics import small_counts
from unbubble.settings import Settings

MOST_RUNS = 60
# Addresses and operations say nothing of the method, and the page is made to be passed on.
_SHOWN = ["label", "relationships", "exclude", "filter", "signals", "memberships", "where"]
_SHOWN += ["computed", "holdout", "control", "rotation", "refit_days", *Settings.model_fields]
_SHOWN.remove("dask")


@dataclass(frozen=True)
class Subject:
    """What a page is about."""

    title: str
    origin: str
    summary: Summary
    settings: Mapping[str, Any]
    runs: list[Run] = field(default_factory=list)
    """Oldest first, ending in this one. Empty for a run on files."""
    outcomes: Outcomes | None = None
    warning: str = ""
    seen: Seen | None = None
    experiment: Experiment | None = None
    fitted_earlier: datetime | None = None
    """When the model was fitted, if an earlier run did that."""
    made: datetime = field(default_factory=partial(datetime.now, UTC))


def on_job(source: JobGraph) -> Subject:
    """Read a job's run records. The graph is not read, and nothing is written."""
    from unbubble.connector.neo4j.runs import recent_runs

    database, name, _ = source.connect()
    with database:
        published = recent_runs(database, name, MOST_RUNS, status="published")
        failed = any(run["status"] == "failed" for run in recent_runs(database, name, 1))
    return on_records(name, published, failed_since=failed)


def on_records(name: str, published: Sequence[Record], *, failed_since: bool = False) -> Subject:
    """Take the records of a job's published runs, newest first."""
    if not published:
        raise UnbubbleError(
            f"The job {name!r} has published no run to report on. Run it with `unbubble run`."
        )
    last, runs = published[0], runs_of(published)
    if "summary" not in last:
        raise UnbubbleError(
            f"The last run of {name!r} only inferred values, so there are no suggestions to report "
            "on. `unbubble audit` measures its graph."
        )
    return Subject(
        name,
        f"Run {last['id']}, started {runs[-1].started:%Y-%m-%d %H:%M} UTC",
        runs[-1].summary,
        json.loads(last["settings"]),
        runs,
        Outcomes.of(last),
        "The latest run failed. This is the last one that was published." * failed_since,
        Seen.of(last),
        Experiment.model_validate_json(last["experiment"]) if "experiment" in last else None,
        None if last.get("fitted", True) else last["fitted_at"].astimezone(UTC),
    )


def render(subject: Subject) -> str:
    return (
        _environment()
        .get_template("page.html")
        .render(
            vars(subject),
            shown_settings={
                name: json.dumps(value, ensure_ascii=False)
                for name in _SHOWN
                if (value := subject.settings.get(name)) not in (None, [], {})
            },
            version=version("unbubble"),
        )
    )


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("unbubble.jobs.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        cell=words.cell,
        counted=words.counted,
        interval=words.interval,
        of_100=words.of_100,
        share=words.share,
        shade=charts.shade,
        with_code=_with_code,
    )
    environment.globals.update(
        Axis=charts.Axis,
        Curve=charts.Curve,
        Trend=Trend,
        advice=advice,
        charts=charts,
        describe_experiment=describe_experiment,
        small_counts=small_counts,
        verdict=verdict,
        wording=wording,
        words=words,
        zip=zip,
    )
    return environment


def _with_code(text: str) -> Markup:
    """Set what a sentence has in backticks as code."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def write_report(subject: Subject, path: Path) -> list[str]:
    """Write the page, and return its verdicts in a line each."""
    write_bytes(path, render(subject).encode())
    return wording.verdicts(subject.summary)
