"""What a run takes over from the refreshes before it, and leaves for those after it."""

import numpy as np

from unbubble.algorithms.lists.standing import Standing
from unbubble.algorithms.model import Model
from unbubble.connector.builder import concatenated
from unbubble.connector.neo4j.database import Database
from unbubble.connector.neo4j.lease import Lease
from unbubble.connector.neo4j.refresh import upkeep
from unbubble.graph import Edges, Graph
from unbubble.jobs.refresh.overview import Overview
from unbubble.jobs.suggest.suggestions import Suggestions
from unbubble.runtime.progress import step
from unbubble.settings.config import Job


def offered_since(
    database: Database, name: str, graph: Graph, standing: Standing
) -> tuple[Edges, np.ndarray]:
    """Return the standing suggestions and their ranks, with the accepted that a refresh removed.

    Call it after reading the lists, so that one which is removed meanwhile is in either or both.
    """
    pairs, ranks = standing.pairs, standing.columns["rank"]
    removed, removed_ranks = upkeep.read_accepted(database, name, graph)
    if not removed.size:
        return pairs, ranks
    near = pairs.take(removed.present(graph.n)[pairs.sources])
    codes, known = (x.sources.astype(np.int64) << 32 | x.targets for x in (removed, near))
    new = np.unique(codes, return_index=True)[1]
    new = new[~np.isin(codes[new], known)]
    return concatenated([pairs, removed.take(new)]), np.append(ranks, removed_ranks[new])


def hand_over(
    lease: Lease, job: Job, settings: str, suggestions: Suggestions, model: Model
) -> None:
    """Call it once the lists and the model are written. `settings` is the job's digest."""
    graph = suggestions.graph
    with step("Preparing for refreshes") as counts:
        counted = upkeep.read_accepted(lease.database, lease.job, graph)[0]
        ends = (graph.keys[end].tolist() for end in counted[:2])
        upkeep.forget_accepted(lease, list(zip(*ends, strict=True)))
        overview = Overview.of(suggestions, model, job).to_json()
        held_out = [] if graph.holdout is None else graph.keys[graph.holdout].tolist()
        outdated = upkeep.write_overview(lease, settings, overview, held_out)
        if removed := upkeep.settle_requests(lease, job, model.reranker.cap, outdated=outdated):
            counts["refreshed_suggestions_removed"] = removed
