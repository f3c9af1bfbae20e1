"""Make suggestions, infer an attribute, or run a job."""

from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from unbubble.api.options import Names, Options, prepared
from unbubble.errors import UnbubbleError
from unbubble.jobs.inputs.sources import Columns, GraphLike
from unbubble.jobs.suggest import Recommendation, recommend
from unbubble.settings.config import Config, load_config

if TYPE_CHECKING:
    from neo4j import Driver

    from unbubble.jobs.infer import Inferred
    from unbubble.jobs.nightly.run import RunResult


def suggest(
    graph: GraphLike,
    *,
    protected: Names,
    attributes: Columns | None = None,
    **options: Unpack[Options],
) -> Recommendation:
    """Give everyone a fairly ranked list.

    >>> import networkx as nx
    >>> result = suggest(nx.karate_club_graph(), protected="club", top_k=3)
    >>> [row["rank"] for row in result.suggestions.of_person(0)]
    [1, 2, 3]
    """
    return recommend(*prepared("suggest", graph, protected, attributes, options))


def infer(
    graph: GraphLike,
    *,
    attribute: str,
    method: str = "auto",
    attributes: Columns | None = None,
    **options: Unpack[Options],
) -> "Inferred":
    """Return calibrated probabilities for people who did not declare an attribute."""
    from unbubble.jobs.infer import infer_attribute

    if twice := sorted({"protected", "infer"}.intersection(options)):
        raise UnbubbleError(f"infer takes no `{twice[0]}`. Pass `attribute` and `method`.")
    chosen = {**options, "infer": method}
    return infer_attribute(*prepared("infer", graph, attribute, attributes, chosen))


def run(
    config: Config | Path | str,
    job: str | None = None,
    *,
    driver: "Driver | None" = None,
    dry_run: bool = False,
    force: bool = False,
) -> "RunResult":
    """Run a job on Neo4j, through `driver` if one is given, which is left open."""
    from unbubble.connector.neo4j.database import Database
    from unbubble.jobs.nightly.run import run_job

    config = config if isinstance(config, Config) else load_config(config)
    with Database(config.neo4j, driver) as database:
        return run_job(database, *config.one(job), dry_run=dry_run, force=force)
