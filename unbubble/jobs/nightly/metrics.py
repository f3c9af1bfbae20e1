"""Every job's figures as a Prometheus text file, for node_exporter's textfile collector."""

import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from prometheus_client import CollectorRegistry, Gauge, generate_latest
from prometheus_client.parser import text_string_to_metric_families

from unbubble.connector.files.output import check_writable, write_bytes
from unbubble.connector.neo4j.database import Database
from unbubble.errors import UnbubbleError
from unbubble.jobs.nightly.status import Status
from unbubble.runtime.progress import log
from unbubble.settings.config import Config

# Prometheus keeps the label `job` for itself.
_PREFIX, _LABEL = "unbubble_", "job_name"
_ENDED, _SUCCESS = "last_run_timestamp_seconds", "last_run_success"
_FROM_RECORD = {
    "people": "People read by the last published run",
    "links": "Links read by the last published run",
    "suggestions": "Suggestions that the last published run left standing",
    "lists_written": "Lists that the last published run wrote",
    "fallbacks": "Fallbacks among those suggestions",
    "recall": "Share of hidden links that the rehearsal found",
    "q_before": "Modularity of the links",
    "modred": "Suggested modred: if every suggestion were accepted",
    "accepted_modred": "Accepted modred: of the suggestions that hit hidden links",
    "real_offered": "Suggestions that stood before the last published run",
    "real_accepted": "Those of them that had become links",
    "real_acceptance_rate": "Share of them that had become links",
    "real_accepted_modred": "Real modred: of the suggestions that became links",
}
_HELP = {
    _ENDED: "When the last run ended",
    _SUCCESS: "1 if the last run was published, else 0",
    "last_success_timestamp_seconds": "When the last published run ended; 0 if there is none",
    "fresh_until_timestamp_seconds": "When the published lists turn stale",
    "duration_seconds": "How long the last published run took",
    **_FROM_RECORD,
}
Figures = dict[str, float]


def check_metrics_file(path: Path) -> None:
    """Refuse a file that could not be written, or that would never be collected."""
    if path.suffix != ".prom":
        raise UnbubbleError(
            f"node_exporter collects only files whose names end in .prom, so it would skip {path}. "
            "Rename `metrics_file`."
        )
    check_writable(path)


def start_metrics(config: Config) -> None:
    """Write the metrics file unless it already has every job, so that a first run is watched."""
    if config.metrics_file and not _read(config.metrics_file).keys() >= config.jobs.keys():
        write_metrics(config)


def write_metrics(config: Config, failed: str | None = None) -> None:
    """Replace the metrics file, if the config has one. `failed` names a job that has just failed.

    A run can fail without leaving a record, so the old file supplies what the database cannot.
    """
    if (path := config.metrics_file) is None:
        return
    recorded = {}
    try:
        # A new connection gives up at once on a server that is away.
        with Database(config.neo4j) as database:
            for name, job in config.jobs.items():
                recorded[name] = _figures(Status.of(database, name, job, most=2))
    except UnbubbleError as error:
        log.warning("The metrics keep their earlier figures. %s", error)
    earlier = _read(path)
    if failed:
        earlier[failed] |= {_ENDED: time.time(), _SUCCESS: 0}
    registry = CollectorRegistry()
    gauges = {
        metric: Gauge(_PREFIX + metric, text, [_LABEL], registry=registry)
        for metric, text in _HELP.items()
    }
    for name in config.jobs:
        for metric, value in _merged(earlier[name], recorded.get(name)).items():
            gauges[metric].labels(name).set(value)
    try:
        write_bytes(path, generate_latest(registry))
    except UnbubbleError as error:
        log.warning("Cannot write the metrics. %s", error)
    # The exporter is another user, whatever our umask. Some file systems have no modes.
    with suppress(OSError):
        path.chmod(path.stat().st_mode | 0o044)


def _figures(status: Status) -> Figures:
    figures: Figures = {"last_success_timestamp_seconds": 0}
    if run := status.last_published:
        figures = {name: run[name] for name in _FROM_RECORD if name in run}
        figures["last_success_timestamp_seconds"] = run["finished_at"].timestamp()
        figures["duration_seconds"] = run["seconds"]
    if status.fresh_until:
        figures["fresh_until_timestamp_seconds"] = status.fresh_until.timestamp()
    if last := next((run for run in status.runs if "finished_at" in run), None):
        figures[_ENDED] = last["finished_at"].timestamp()
        figures[_SUCCESS] = last["status"] == "published"
    return figures


def _merged(earlier: Figures, recorded: Figures | None) -> Figures:
    if recorded is None:
        return earlier
    if earlier.get(_SUCCESS) == 0 and earlier.get(_ENDED, 0) > recorded.get(_ENDED, 0):
        return recorded | {_ENDED: earlier[_ENDED], _SUCCESS: 0}
    return recorded


def _read(path: Path) -> dict[str, Figures]:
    found: dict[str, Figures] = defaultdict(dict)
    with suppress(OSError, ValueError):
        for family in text_string_to_metric_families(path.read_text("utf-8")):
            for sample in family.samples:
                metric = sample.name.removeprefix(_PREFIX)
                if metric in _HELP and _LABEL in sample.labels:
                    found[sample.labels[_LABEL]][metric] = sample.value
    return found
