"""A generated community whose links follow its clubs, and whose friends exchange messages."""

from dataclasses import replace

import numpy as np

from unbubble.graph import Edges, Graph


def community(n=900, seed=0, *, directed=False, timed=False):
    """Give everyone three clubs of about 20 people, and about ten links inside them."""
    rng = np.random.default_rng(seed)
    people = np.repeat(np.arange(n, dtype=np.int32), 3)
    clubs = rng.integers(n * 3 // 20, size=len(people), dtype=np.int32)
    first, second = np.nonzero(clubs[:, None] == clubs)
    chosen = rng.choice(len(first), 5 * n, replace=False)
    links = Edges(people[first[chosen]], people[second[chosen]])
    times = rng.random(links.size) if timed else None
    messages = links._replace(times=None if times is None else times - 0.1)
    strangers = rng.integers(n, size=(2, n), dtype=np.int32)
    sent = messages.take(rng.random(links.size) < 0.5)
    sent = sent.joined(Edges(*strangers))._replace(
        times=np.append(sent.times, rng.random(n)) if timed else None
    )
    return Graph.build(
        np.arange(n),
        links._replace(times=times),
        directed=directed,
        signals={"MESSAGED": sent},
        memberships={"MEMBER_OF": Edges(people, clubs)},
    )


def links_alone(graph):
    return replace(graph, signals={}, memberships={})


def with_newcomers(graph, every=10):
    """Return the graph without any link of some people, and the pairs that they should find."""
    sources, targets = graph.edges[:2]
    gone = (sources % every == 0) | (targets % every == 0)
    pairs = graph.edges.take(gone)
    pairs = pairs if graph.directed else pairs.joined(pairs.reversed())
    return graph.without(gone), pair_set(pairs.take(pairs.sources % every == 0))


def pair_set(pairs):
    return set(zip(pairs.sources.tolist(), pairs.targets.tolist(), strict=True))
