"""The functions that take a graph. None of them writes to a database."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Unpack

from unbubble.errors import UnbubbleError
from unbubble.graph import Edges, Graph
from unbubble.jobs import audit as auditing
from unbubble.jobs import evaluate as evaluation
from unbubble.jobs import simulate as simulation
from unbubble.jobs.infer import Inferred, infer_attribute
from unbubble.jobs.inputs.pairs import PairsLike, load_examples, load_pairs
from unbubble.jobs.inputs.sources import Columns, GraphLike, JobGraph, as_files, open_graph
from unbubble.jobs.report.comparison import Evaluation
from unbubble.jobs.report.plots import plot_format
from unbubble.jobs.report.simulation import plot_simulation
from unbubble.jobs.results.audit import Audit
from unbubble.jobs.results.simulation import Simulation
from unbubble.jobs.score import Scored, score_pairs
from unbubble.jobs.suggest import Recommendation, recommend
from unbubble.jobs.suggest.suggestions import Suggestions
from unbubble.runtime.progress import log
from unbubble.settings import Settings
from unbubble.settings.keywords import EvaluateOptions, Options, SimulateOptions
from unbubble.settings.validation import M, validated

Output = Path | str | None
Pairs = PairsLike | Suggestions
"""A file or frame of `source,target`, what `suggest` made, or pairs of keys."""


def suggest(
    graph: GraphLike,
    *,
    attributes: Columns | None = None,
    out: Output = None,
    **options: Unpack[Options],
) -> Recommendation:
    """Give everyone a fairly ranked list. `out` is a CSV file to write the lists to.

    >>> import networkx as nx
    >>> result = suggest(nx.karate_club_graph(), protected="club", top_k=3)
    >>> [row["rank"] for row in result.suggestions.of_person(0)]
    [1, 2, 3]
    """
    _check_output(out, graph, options)
    result = recommend(*open_graph("suggest", graph, attributes, options))
    _write(out, result.suggestions)
    return result


def infer(
    graph: GraphLike,
    *,
    attribute: str,
    method: str = "auto",
    attributes: Columns | None = None,
    out: Output = None,
    **options: Unpack[Options],
) -> Inferred:
    """Return calibrated probabilities for people who did not declare an attribute."""
    if twice := sorted({"protected", "infer"}.intersection(options)):
        raise UnbubbleError(f"infer takes no `{twice[0]}`. Pass `attribute` and `method`.")
    _check_output(out, graph, options)
    chosen = {**options, "protected": attribute, "infer": method}
    result = infer_attribute(*_open_and_tell("infer", graph, attributes, chosen))
    _write(out, result)
    return result


def score(
    graph: GraphLike,
    pairs: PairsLike,
    *,
    train: PairsLike | None = None,
    attributes: Columns | None = None,
    out: Output = None,
    **options: Unpack[Options],
) -> Scored:
    """Score (source, target) pairs, learning from (source, target, label) rows if there are any.

    Each is a CSV file or a list of rows.

    >>> import networkx as nx
    >>> pairs, plain = [(2, 33), (16, 25)], {"predictor": "jaccard", "fairness": "off"}
    >>> score(nx.karate_club_graph(), pairs, protected="club", **plain).table()["predicted"]
    array([1, 0], dtype=int8)
    """
    _check_output(out, graph, options, pairs, train)
    people, settings = open_graph("score", graph, attributes, options)
    asked, examples = load_pairs(pairs, people, options), load_examples(train, people, options)
    result = score_pairs(people, settings, asked, examples)
    _write(out, result)
    return result


def evaluate(
    graph: GraphLike,
    *,
    attributes: Columns | None = None,
    plot: Output = None,
    **options: Unpack[EvaluateOptions],
) -> Evaluation:
    """Compare predictors and post-processors, or under the protocol "inference" its methods.

    The protocol "replay" tests on the links that formed next, beside four baselines.

    >>> import networkx as nx
    >>> club, methods = nx.karate_club_graph(), ["off", "greedy:share=0.1"]
    >>> found = evaluate(
    ...     club, protected="club", protocol="paper", predictors="jaccard", post_processors=methods
    ... )
    >>> [row.name for row in found.rows]
    ['jaccard', 'jaccard + greedy:share=0.1']
    """
    plan, rest = _planned(evaluation.Plan, options, plot, graph)
    if plan.protocol != "inference" and not (rest.get("protected") or isinstance(graph, JobGraph)):
        rest.setdefault("fairness", "off")
    opened = _open_and_tell(f"the {plan.protocol} protocol", graph, attributes, rest)
    result = Evaluation(**dict(evaluation.evaluate(*opened, plan)))
    if plot:
        result.plot(plot)
    return result


def simulate(
    graph: GraphLike,
    *,
    attributes: Columns | None = None,
    plot: Output = None,
    **options: Unpack[SimulateOptions],
) -> Simulation:
    """Follow Q through rounds of suggest-and-accept, for Adamic-Adar and for these options."""
    plan, rest = _planned(simulation.Plan, options, plot, graph)
    result = simulation.simulate(*_open_and_tell("simulate", graph, attributes, rest), plan)
    if plot:
        plot_simulation(result, plot)
    return result


def audit(
    graph: GraphLike,
    *,
    suggestions: Pairs | None = None,
    formed: Pairs | None = None,
    attributes: Columns | None = None,
    **options: Unpack[Options],
) -> Audit:
    """Measure segregation, what suggestions would do to it, and what those that `formed` did.

    On a job's graph, the suggestions are by default those that the job has published.

    >>> import networkx as nx
    >>> found = audit(nx.karate_club_graph(), protected="club", suggestions=[(0, 33), (1, 32)])
    >>> round(found.modularity, 3), round(found.attributes[0].suggestions.q_after, 3)
    (0.358, 0.337)
    """
    people, _ = _open_and_tell("audit", graph, attributes, options)
    suggested = _edges(suggestions, people, options)
    if suggested is None and isinstance(graph, JobGraph):
        suggested = graph.published(people)
    return auditing.audit(people, suggested, _edges(formed, people, options))


def report(
    graph: GraphLike,
    *,
    attributes: Columns | None = None,
    out: Path | str = "report.html",
    **options: Unpack[Options],
) -> list[str]:
    """Write one HTML page, and return its verdicts in a line each.

    The page is on a job's last published run, or else on a new run on the graph.
    """
    from unbubble.jobs.report.page import Subject, on_job, write_report

    _check_output(out, graph, options)
    if not isinstance(graph, JobGraph):
        people, settings = open_graph("report", graph, attributes, options)
        edges = getattr(as_files(graph, attributes), "edges", None)
        files = "/".join(Path(edges).parts[-2:]) if isinstance(edges, Path | str) else None
        origin = f"A run {'on files' if files else 'in Python'}; nothing was published"
        summary = recommend(people, settings).summary
        subject = Subject(files or "A graph", origin, summary, settings.model_dump())
    elif stray := [
        *options,
        *["exclude"] * (graph.exclude is not None),
        *["attributes"] * (attributes is not None),
    ]:
        raise UnbubbleError(
            f"A job's report shows a past run, whose `{stray[0]}` cannot be changed. Leave "
            "that option out, or pass --nodes and --edges for a new run on files."
        )
    else:
        subject = on_job(graph)
    return write_report(subject, Path(out))


def _open_and_tell(task: str, *given: Any) -> tuple[Graph, Settings]:
    """Open a graph for a task whose result has no place for what the reader found, and log that."""
    graph, settings = open_graph(task, *given)
    for note in graph.notes:
        log.warning("%s", note)
    return graph, settings


def _planned(
    model: type[M], options: Mapping[str, Any], plot: Output, graph: GraphLike
) -> tuple[M, dict[str, Any]]:
    """Check a task's own options and its plot, and return the plan and the other options."""
    rest = dict(options)
    own = {
        name: value for name in model.model_fields if (value := rest.pop(name, None)) is not None
    }
    if plot:
        plot_format(plot)
    _check_output(plot, graph, options)
    return validated(model, own), rest


def _check_output(
    path: Output, graph: GraphLike, options: Mapping[str, Any], *others: object
) -> None:
    """Refuse, before any work, an output that cannot be written or that is among the inputs."""
    if path:
        from unbubble.connector.files.output import check_writable

        tables = map(options.get, ("signals", "memberships"))
        inputs = (*tables, *(graph if isinstance(graph, tuple) else [graph]), *others)
        check_writable(Path(path), [Path(one) for one in inputs if isinstance(one, Path | str)])


def _write(path: Output, result: Suggestions | Inferred | Scored) -> None:
    if path:
        from unbubble.connector.files.output import write_table

        table = result.compact() if isinstance(result, Suggestions) else result.table()
        write_table(Path(path), table)


def _edges(pairs: Pairs | None, graph: Graph, options: Mapping[str, Any]) -> Edges | None:
    if pairs is None:
        return None
    if isinstance(pairs, Suggestions):
        pairs = zip(*(pairs.graph.keys[end].tolist() for end in pairs.pairs[:2]), strict=True)
    return load_pairs(pairs, graph, options, bare=True)
