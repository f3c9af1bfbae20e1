"""A seeded social graph, for the demo, tests and benchmarks.

People sit in communities and have heavy-tailed activity. Most links join people of one community,
many close a triangle, and a few go to the famous. Each person has a gender, and a preference for
the gender of their friends that leans towards their own, which gives both homophily and monophily.
Keys are shuffled, so that neighbours are not close in memory.
"""

from dataclasses import replace

import numpy as np

from unbubble.graph import Edges, Graph
from unbubble.graph.attribute import Attribute
from unbubble.runtime.kernels import kernel

_COMMUNITY = 150
_TENANTS, _OPTED_OUT = 3, 0.1
_MOST_ACTIVE = 40.0
_MOST_FAMOUS = 8_000.0


def generate(
    n: int,
    *,
    edges_per_person: int = 10,
    undeclared: float = 0.0,
    lean: float = 0.24,
    seed: int = 0,
) -> Graph:
    """Return a graph with the protected attribute `gender` and the properties `city` and `age`.

    The default `lean` gives a modularity by gender of about 0.26.

    >>> graph = generate(500)
    >>> graph.n, round(graph.edges.size / graph.n)
    (500, 10)
    """
    rng = np.random.default_rng(seed)
    gender = rng.integers(2, size=n)
    liking = np.clip(0.5 + lean * (gender - 0.5) + rng.normal(0, 0.22, n), 0.03, 0.97)
    activity = np.minimum(rng.pareto(2.2, n) + 1, _MOST_ACTIVE)
    fame = np.minimum(rng.pareto(1.3, n) + 1, _MOST_FAMOUS)
    m = n * edges_per_person
    sources, targets = _grow(np.cumsum(activity), np.cumsum(fame), gender, liking, m, seed)
    community = np.arange(n) // _COMMUNITY
    age = rng.uniform(20, 60, community[-1] + 1)[community] + rng.normal(0, 4, n)
    stated = np.array(["female", "male", None], object)[
        np.where(rng.random(n) < undeclared, 2, gender)
    ]
    return Graph.build(
        rng.permutation(n),
        Edges(sources, targets),
        protected=[Attribute.from_values("gender", stated.tolist())],
        properties=[
            Attribute.from_values("city", community.tolist()),
            Attribute.from_values("age", age.round().clip(18).tolist(), numeric=True),
        ],
    )


def generate_application(n: int, seed: int = 0) -> Graph:
    """Return a community as an application holds it, with no link between its tenants.

    People have the properties `tenant` and `discoverable`, and are MEMBER_OF groups. Each group is
    drawn from one person's friends, and some of its members' links have yet to form.
    """
    graph = generate(n, undeclared=0.3, lean=0.05, seed=seed)
    rng, tenant = np.random.default_rng([seed, 1]), graph.attribute("city").codes % _TENANTS
    links = graph.edges.take(tenant[graph.edges.sources] == tenant[graph.edges.targets])
    friends = links.joined(links.reversed())
    joined = friends.take((rng.random(n) < 0.1)[friends.targets] & (rng.random(friends.size) < 0.7))
    groups = np.unique(joined.targets, return_inverse=True)[1].astype(np.int32)
    return replace(
        graph.with_edges(links.take(rng.random(links.size) < 0.85)),
        properties=(
            Attribute.from_values("tenant", [f"tenant-{code + 1}" for code in tenant]),
            Attribute.from_values("discoverable", (rng.random(n) >= _OPTED_OUT).tolist()),
        ),
        memberships={"MEMBER_OF": Edges(joined.sources, groups)},
    )


@kernel
def _pick(cumulative: np.ndarray, first: int, last: int) -> int:
    """Draw one of the people first..last-1 in proportion to their weight."""
    low = cumulative[first - 1] if first else 0.0
    point = low + np.random.random() * (cumulative[last - 1] - low)  # noqa: NPY002
    return min(first + np.searchsorted(cumulative[first:last], point), last - 1)


@kernel
def _grow(
    activity: np.ndarray,
    fame: np.ndarray,
    gender: np.ndarray,
    liking: np.ndarray,
    m: int,
    seed: int,
) -> tuple[np.ndarray, np.ndarray]:
    np.random.seed(seed)  # noqa: NPY002
    chance = np.random.random
    n, size = len(gender), 0
    sources, targets = np.empty(m, np.int32), np.empty(m, np.int32)
    linked = np.zeros((_COMMUNITY, _COMMUNITY), np.bool_)
    for first in range(0, n, _COMMUNITY):
        last = min(first + _COMMUNITY, n)
        start, quota = size, m * last // n
        linked[:] = False
        for _ in range(200 * (quota - start)):
            if size == quota:
                break
            u, kind = _pick(activity, first, last), chance()
            if kind < 0.06:
                v = _pick(fame, 0, n)
            elif kind < 0.25 or size == start:
                # Circles inside a community: people near in number know each other.
                v = _pick(activity, max(first, u - 12), min(last, u + 13))
            elif kind < 0.35:
                v = _pick(activity, first, last)
            else:
                # Close a triangle: join one end of an edge to a friend of the other end.
                e = start + int(chance() * (size - start))
                u, w = (sources[e], targets[e]) if chance() < 0.5 else (targets[e], sources[e])
                if not (first <= u < last and first <= w < last):
                    continue
                friends = np.flatnonzero(linked[w - first])
                v = first + friends[int(chance() * len(friends))]
            near = first <= v < last
            if u == v or (near and linked[u - first, v - first]):
                continue
            u_likes = liking[u] if gender[v] else 1 - liking[u]
            v_likes = liking[v] if gender[u] else 1 - liking[v]
            if chance() < 1.5 * u_likes * v_likes:
                sources[size], targets[size] = u, v
                size += 1
                if near:
                    linked[u - first, v - first] = linked[v - first, u - first] = True
    return sources[:size], targets[:size]
