"""Test a job against its database and this machine, without writing anything."""

from dataclasses import dataclass

from unbubble.algorithms.inference import make_model
from unbubble.algorithms.predictors import make_predictor
from unbubble.connector.neo4j.database import Database
from unbubble.connector.neo4j.preflight import Census, preflight
from unbubble.connector.neo4j.reader import read_graph
from unbubble.graph.attribute.checks import require_usable
from unbubble.jobs.nightly.ownership import require_own
from unbubble.jobs.statistics.small_counts import name_values
from unbubble.jobs.suggest.cluster import workers
from unbubble.jobs.suggest.fitting import reranker_of
from unbubble.jobs.suggest.resources import Needs, require_room
from unbubble.settings.config import Job

# Beside its run records: two leases, the secret, the links that it prompted, the model, the
# overview for refreshes, and the state of rotation and of an experiment.
_OTHER_NODES = 8


@dataclass(frozen=True)
class Readiness:
    people: int
    links: int
    needs: Needs
    most_nodes: int
    most_relationships: int
    """What the job adds to the database, once it has all the run records that it keeps.

    The application's calls of `seen` and `refresh` add nodes of their own.
    """
    warnings: list[str]


def check_job(database: Database, job: Job) -> tuple[Census, Needs]:
    """Raise what can be told without reading the graph; otherwise say what a run would need."""
    make_predictor(job.predictor, job.seed, **job.predictor_options)
    reranker_of(job)
    if job.infer != "off":
        make_model(job.infer, job.seed, **job.infer_options)
    census = preflight(database, job)
    for name, holders in census.refusals.items():
        census.warnings.append(
            f"Some values of {name!r} look like a refusal to say: {name_values(holders)}. "
            "List them under `declined`, or they count as a group."
        )
    return census, require_room(census.people, census.links, job)


def check_in_full(database: Database, name: str, job: Job) -> Readiness:
    """Read the graph as a run does, and raise whatever a run would before it computes."""
    require_own(database, name, job)
    census, needs = check_job(database, job)
    with workers(job.dask):
        graph = read_graph(database, name, job)
    for attribute in graph.protected:
        require_usable(attribute, mixing=job.mixes)
        if job.infer != "off":
            make_model(job.infer, job.seed, **job.infer_options).admit(graph, attribute)
    suggestions = graph.n * min(job.top_k, graph.n - 1) * job.suggest
    nodes = job.keep_runs + _OTHER_NODES
    return Readiness(graph.n, graph.edges.size, needs, nodes, suggestions, census.warnings)
