"""The nightly run: read, infer, predict, re-rank, check, publish, record."""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

from unbubble.algorithms.fairness import make_reranker
from unbubble.algorithms.inference import make_model
from unbubble.algorithms.predictors import make_predictor
from unbubble.config import Job, Settings
from unbubble.connector.database import Database
from unbubble.connector.inferred import forget_inferences, store_inferences
from unbubble.connector.lease import Lease
from unbubble.connector.preflight import Census, preflight
from unbubble.connector.publisher import drop_stale_lists, publish
from unbubble.connector.reader import read_graph
from unbubble.connector.runs import finish_run, recent_runs, start_run
from unbubble.errors import UnbubbleError
from unbubble.graph import Graph
from unbubble.jobs.budget import Needs, require_room
from unbubble.jobs.recommend import Recommendation, fill_gaps, goal_of, recommend
from unbubble.jobs.summary import Summary
from unbubble.progress import log

_SUBGRAPH = {"label", "key", "relationships", "exclude", "filter", "suggest"}
_KEPT = "The old suggestions were kept. If this is right, run again with --force."


@dataclass(frozen=True)
class RunResult:
    id: str | None
    """The run record's id; None after a dry run."""
    summary: Summary | None
    """None when the job only infers."""
    counts: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def check_job(database: Database, job: Job) -> tuple[Census, Needs]:
    """Raise whatever would stop a run; otherwise say what it would read and need."""
    make_predictor(job.predictor, job.seed, **job.predictor_options)
    make_reranker(job.fairness, goal_of(job), **job.fairness_options)
    if job.infer != "off":
        make_model(job.infer, job.seed, **job.infer_options)
    census = preflight(database, job)
    return census, require_room(census.people, census.links, job)


def run_job(
    database: Database, name: str, job: Job, *, dry_run: bool = False, force: bool = False
) -> RunResult:
    """Run a job once. A dry run does all but write; `force` publishes despite the checks."""
    started = time.monotonic()
    census, _ = check_job(database, job)
    for warning in census.warnings:
        log.warning("%s", warning)
    if dry_run:
        _, result, notes = _compute(database, name, job, force)
        return RunResult(None, result.summary if result else None, notes=notes)
    with Lease(database, name, job.lease_seconds) as lease:
        start_run(lease, {"settings": job.model_dump_json(), "fingerprint": _fingerprint(job)})
        try:
            storing = job.store_inferred and job.infer != "off"
            forget_inferences(lease, allowed=job.protected if storing else [])
            graph, result, notes = _compute(database, name, job, force)
            counts = {"people": graph.n, "links": graph.edges.size}
            if result:
                table = result.suggestions
                counts |= publish(lease, job, graph.keys, table.pairs, table.columns)
            else:
                drop_stale_lists(lease)
            if storing:
                counts["inferences"] = store_inferences(lease, job, graph)
        except BaseException as error:
            # Only our own messages are known to hold no protected value.
            cause = str(error) if isinstance(error, UnbubbleError) else type(error).__name__
            with suppress(UnbubbleError):
                finish_run(lease, {"status": "failed", "error": cause}, job.keep_runs)
            raise
        summary = result.summary if result else None
        record = {"status": "published", "seconds": time.monotonic() - started}
        finish_run(lease, record | counts | _figures(summary), job.keep_runs)
    return RunResult(lease.run, summary, counts, notes)


def _compute(
    database: Database, name: str, job: Job, force: bool
) -> tuple[Graph, Recommendation | None, list[str]]:
    graph = read_graph(database, name, job)
    if not force:
        _check_size(graph, recent_runs(database, name, 1, status="published"))
    if not job.suggest:
        graph, notes = fill_gaps(graph, job)
        return graph, None, notes
    result = recommend(graph, job)
    if not force:
        alike = recent_runs(database, name, 1, status="published", fingerprint=_fingerprint(job))
        _check_recall(result.summary, alike)
    return result.suggestions.graph, result, []


def _check_size(graph: Graph, last: list[dict[str, Any]]) -> None:
    for run in last:
        for what, now in (("people", graph.n), ("links", graph.edges.size)):
            if now < run[what] / 2:
                raise UnbubbleError(
                    f"The read found {now:,} {what}, under half of the last published run's "
                    f"{run[what]:,}. {_KEPT}"
                )


def _check_recall(summary: Summary, last: list[dict[str, Any]]) -> None:
    now = summary.recall.value or 0
    for run in last:
        if now < run.get("recall", 0) / 2:
            raise UnbubbleError(
                f"The rehearsal's recall is {now:.3f}, under half of the last published run's "
                f"{run['recall']:.3f}. {_KEPT}"
            )


def _fingerprint(job: Job) -> str:
    """Return a digest of the settings that bear on recall."""
    bearing = set(Settings.model_fields) - {"dask", "store_inferred", "store_sensitive"} | _SUBGRAPH
    return sha256(job.model_dump_json(include=bearing, exclude_defaults=True).encode()).hexdigest()[
        :16
    ]


def _figures(summary: Summary | None) -> dict[str, object]:
    """Return the summary, with its headline figures as properties that Cypher can read."""
    if summary is None:
        return {}
    first = summary.attributes[0]
    return {
        **summary.model_dump(include={"suggestions", "fallbacks", "predictor"}),
        **first.model_dump(include={"q_before", "q_after", "modred", "q_accepted", "bound"}),
        "accepted_modred": first.accepted_modred.value,
        "accepted_modred_low": first.accepted_modred.low,
        "accepted_modred_high": first.accepted_modred.high,
        "recall": summary.recall.value,
        "summary": summary.model_dump_json(),
    }
