"""Print what signals and memberships add to the default predictor, with fairness off.

python -m benchmarks.evidence [--seeds 5] [CASE ...]

Links are hidden with numpy's draws, and hits are counted here, from the published files alone.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np
import polars as pl

import unbubble
from benchmarks.datasets import data_folder, load, table_in
from benchmarks.harness import print_markdown
from unbubble.graph import Edges, Graph

HIDDEN = 0.1
Adder = Callable[[Graph, np.random.Generator], Graph]


def hits(name: str, newcomers: bool, seed: int, add: Adder | None = None) -> int:
    """Hide a tenth of the links, or all those of a tenth of the people, and count their hits."""
    graph, rng = load(name), np.random.default_rng(seed)
    sources, targets = graph.edges[:2]
    judged = rng.random(graph.n) < (HIDDEN if newcomers else 1)
    hidden = judged[sources] | judged[targets] if newcomers else rng.random(len(sources)) < HIDDEN
    links = set(zip(sources[hidden].tolist(), targets[hidden].tolist(), strict=True))
    rest = graph.with_edges(graph.edges.take(~hidden))
    result = unbubble.suggest(add(rest, rng) if add else rest, fairness="off", seed=seed)
    pairs = zip(*(end.tolist() for end in result.suggestions.pairs[:2]), strict=True)
    return sum(bool(judged[u]) and ((u, v) in links or (v, u) in links) for u, v in pairs)


def artists(graph: Graph, rng: np.random.Generator) -> Graph:
    rows = pl.read_csv(table_in(data_folder() / "lastfm-hetrec", "memberships"))
    people, items = _people(graph, rows["source"]), rows["target"].rank("dense").to_numpy() - 1
    listened = Edges(people, items.astype(np.int32), rows["weight"].to_numpy().astype(float))
    return replace(graph, memberships={"artists": listened})


def calls_and_texts(graph: Graph, rng: np.random.Generator) -> Graph:
    table = pl.read_csv(table_in(data_folder() / "copenhagen", "signals"))
    signals = {
        str(kind): Edges(
            _people(graph, rows["source"]),
            _people(graph, rows["target"]),
            times=rows["timestamp"].to_numpy().astype(float),
        ).by_time()
        for (kind,), rows in sorted(table.partition_by("type", as_dict=True).items())
    }
    return replace(graph, signals=signals)


def random_groups(skew: float, each: int, graph: Graph, rng: np.random.Generator) -> Graph:
    """Give everyone about `each` groups, whose sizes fall off as a power of their rank."""
    shares = np.arange(1, graph.n // 4) ** -skew
    people = rng.integers(graph.n, size=each * graph.n, dtype=np.int32)
    groups = rng.choice(len(shares), len(people), p=shares / shares.sum()).astype(np.int32)
    return replace(graph, memberships={"groups": Edges(people, groups)})


def random_signals(by_degree: bool, graph: Graph, rng: np.random.Generator) -> Graph:
    shares = graph.degrees / graph.degrees.sum() if by_degree else None
    sources, targets = rng.choice(graph.n, (2, 20 * graph.n), p=shares).astype(np.int32)
    rows = Edges(sources, targets, times=rng.random(len(sources))).by_time()
    return replace(graph, signals={"messages": rows})


def _people(graph: Graph, keys: pl.Series) -> np.ndarray:
    position = {str(key): at for at, key in enumerate(graph.keys.tolist())}
    return np.array([position[key] for key in keys.cast(str)], np.int32)


NOISE: dict[str, Adder] = {
    "even groups": partial(random_groups, 0.0, 3),
    "skewed groups": partial(random_groups, 1.0, 20),
    "even signals": partial(random_signals, False),
    "signals by degree": partial(random_signals, True),
}
CASES: dict[str, list[tuple[str, bool, str, Adder]]] = {
    "newcomers": [("lastfm-hetrec", True, "artists", artists)],
    "memberships": [("lastfm-hetrec", False, "artists", artists)],
    "signals": [("copenhagen", new, "calls and texts", calls_and_texts) for new in (False, True)],
    "noise": [
        (name, False, f"noise: {shape}", add)
        for name in ("lastfm-hetrec", "copenhagen", "reed98")
        for shape, add in NOISE.items()
    ],
}


def table(cases: list[str], seeds: int) -> Iterator[list[str]]:
    yield ["Graph", "Hidden", "Added", "Hits without", "Hits with", "Ratio"]
    without = cache(hits)
    for name, newcomers, added, add in (row for case in cases for row in CASES[case]):
        before = [without(name, newcomers, seed) for seed in range(seeds)]
        after = [hits(name, newcomers, seed, add) for seed in range(seeds)]
        counts = (", ".join(map(str, each)) for each in (before, after))
        hidden = "people's links" if newcomers else "links"
        yield [name, hidden, added, *counts, f"{sum(after) / sum(before):.3f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=", ".join(CASES))
    parser.add_argument("--seeds", type=int, default=5)
    given = parser.parse_args()
    print_markdown(table(given.cases or list(CASES), given.seeds))


if __name__ == "__main__":
    main()
