"""`explain`, which takes a job or a graph."""

from pathlib import Path
from typing import Unpack

from neo4j import Driver

from unbubble.jobs.explain.graph import explain_graph
from unbubble.jobs.explain.job import explain_job
from unbubble.jobs.inputs.sources import Columns, GraphLike, JobGraph, open_graph
from unbubble.jobs.results.explanation import Explanation
from unbubble.settings.config import Config, ConfigLike
from unbubble.settings.declared import refuse
from unbubble.settings.keywords import Options


def explain(
    config: ConfigLike | GraphLike,
    job: str | None = None,
    *,
    id: int | str,
    other: int | str,
    driver: Driver | None = None,
    attributes: Columns | None = None,
    **options: Unpack[Options],
) -> Explanation:
    """Say why `other` is in the list of `id`, or name the first thing that kept them out.

    Given a config, it explains the job's standing list, and writes nothing. Given a graph in its
    place, such as `Files`, it explains the list that `suggest` makes with the same options.

    >>> import networkx as nx
    >>> explain(nx.karate_club_graph(), id=0, other=1, protected="club").lines
    ['1 is not in the list of 0: they are already linked.']
    """
    given = {"job": job, "driver": driver, "attributes": attributes}
    unused = {name for name, value in given.items() if value is not None}
    if isinstance(config, Config | Path | str):
        config, unused = JobGraph(config, job, driver=driver), unused & {"attributes"}
    if not isinstance(config, JobGraph):
        refuse(unused - {"attributes"}, "a graph")
        return explain_graph(
            *open_graph("explain", config, attributes, options), str(id), str(other)
        )
    refuse(
        {*unused, *options, *["exclude"] * (config.exclude is not None)}, "a job's standing lists"
    )
    database, name, chosen = config.connect()
    with database:
        return explain_job(database, name, chosen, str(id), str(other))
