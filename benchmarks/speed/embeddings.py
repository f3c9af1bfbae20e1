"""DeepWalk and FLIP: speed against gensim's skip-gram, and their accuracy.

python -m benchmarks.speed.embeddings prints the tables of docs/research/embeddings.md,
with UNBUBBLE_DATA set.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

from benchmarks.datasets import data_folder, files, load
from benchmarks.harness import Row, best_of, timed
from unbubble.algorithms.holdout.splits import HIDDEN_SHARE, hide_edges
from unbubble.algorithms.lists.candidates import Quota
from unbubble.algorithms.measures.segregation import modred, segregation
from unbubble.algorithms.predictors import make_predictor
from unbubble.algorithms.predictors.base import Examples, LinkPredictor, Scorer
from unbubble.algorithms.predictors.embedding.deepwalk import DeepWalk
from unbubble.algorithms.predictors.embedding.walks import Batch, walk, walk_starts
from unbubble.graph import Edges, Graph

SEEDS = range(5)


def measure() -> Iterator[Row]:
    graph, labelled, _ = facebook_task(seed=0)
    ours, peer = DeepWalk(), GensimDeepWalk()
    sentences = peer.sentences(graph, np.random.default_rng(0))
    epoch = best_of(lambda: peer.word2vec(graph, sentences))
    threads = ours.threads_for(graph)
    yield Row(
        "DeepWalk's walks and skip-gram, flip-facebook",
        "one epoch of gensim's skip-gram, given the walks",
        best_of(lambda: ours.embed(graph, np.random.default_rng(0))),
        epoch,
        "2x",
        f"{threads} threads; AUC {on_facebook(ours)[0]:.3f} against {on_facebook(peer)[0]:.3f}",
    )
    flip = make_predictor("flip", gpu=False)
    yield Row(
        "FLIP's whole fit, flip-facebook",
        "one epoch of gensim's skip-gram, given the walks",
        best_of(lambda: flip.fit(graph, labelled)),
        epoch,
        "0.5x",
        "One thread against {}; AUC {:.3f} at modred {:.2f}".format(threads, *on_facebook(flip)),
    )
    nodes, edges = files("cornell5")
    command = [sys.executable, "-m", "unbubble", "suggest", "--nodes", nodes, "--edges", edges]
    with TemporaryDirectory() as scratch:
        options = ["--protected", "gender", "--predictor", "flip", "--out", f"{scratch}/out.csv"]
        seconds, megabytes, _ = timed(command + options)
    yield Row(
        "A whole job with FLIP, cornell5",
        "",
        seconds,
        None,
        "under 5 minutes and 2 GB",
        f"Peak memory {megabytes:,.0f} MB",
    )


@dataclass(frozen=True)
class GensimDeepWalk(DeepWalk):
    """The same walks and link model, around gensim's skip-gram."""

    def sentences(self, graph: Graph, rng: np.random.Generator) -> list[list[int]]:
        everyone = Batch(walk_starts(graph, self.walks, rng), np.uint64(self.seed), 0.0)
        return walk(graph.neighbors, everyone, self.length).tolist()

    def word2vec(self, graph: Graph, sentences: list[list[int]]) -> np.ndarray:
        from gensim.models import Word2Vec

        settings = {"sg": 1, "negative": 5, "epochs": 1, "min_count": 0, "window": self.window}
        workers = self.threads_for(graph)
        model = Word2Vec(sentences, vector_size=self.dimensions, workers=workers, **settings)
        return model.wv[range(graph.n)]

    def embed(self, graph: Graph, rng: np.random.Generator) -> np.ndarray:
        return self.word2vec(graph, self.sentences(graph, rng))


def facebook_task(seed: int) -> tuple[Graph, Examples, Examples]:
    """Return the authors' graph, a random fifth of their examples, and the rest."""
    table = pl.read_csv(data_folder() / "flip-facebook/examples.csv").cast(pl.Int32).to_numpy()
    parts = np.split(np.random.default_rng(seed).permutation(table), [len(table) // 5])
    labelled, tested = (Examples(u, v, label == 1) for u, v, label in (p.T.copy() for p in parts))
    return load("flip-facebook", "group"), labelled, tested


def on_facebook(predictor: LinkPredictor) -> tuple[float, float]:
    """Return AUC and modred under the paper's protocol."""
    graph, labelled, tested = facebook_task(predictor.seed)
    pairs = Edges(tested.sources, tested.targets)
    scores = predictor.fit(graph, labelled).pairs(pairs.sources, pairs.targets)
    best = np.argsort(-scores)[: round(labelled.labels.mean() * pairs.size)]
    reference, predicted = (
        segregation(graph.protected[0], graph.edges.joined(pairs.take(rows)), directed=False).value
        for rows in (tested.labels, best)
    )
    return roc_auc_score(tested.labels, scores), modred(reference, predicted)


def agreement(scorer: Scorer, people: np.ndarray, k: int = 10) -> float:
    """Return the share of these people's true top k that the scorer finds."""
    everyone, found = np.arange(scorer.graph.n, dtype=np.int32), []
    for u, kept in zip(people, scorer.block(Quota.top(k), people).targets, strict=True):
        asking = np.full_like(everyone, u)
        allowed = (everyone != u) & ~scorer.graph.blocked.contains(asking, everyone)
        best = np.argsort(-scorer.pairs(asking, everyone) * allowed, kind="stable")[:k]
        found.append(np.isin(best, kept).mean())
    return float(np.mean(found))


def ranking(predictor: LinkPredictor, graph: Graph) -> tuple[float, float, float]:
    """Return recall@10 with a tenth of the edges hidden, the agreement, and Q of the hits."""
    split = hide_edges(graph, predictor.seed, share=HIDDEN_SHARE)[0]
    scorer, everyone = predictor.fit(split.graph), np.arange(graph.n, dtype=np.int32)
    shown = Edges(everyone.repeat(10), scorer.candidates(Quota.top(10)).targets.ravel())
    hits = shown.take(split.hidden.rows(graph.n, directed=False).contains(*shown[:2]))
    return (
        hits.size / (2 * split.hidden.size),
        agreement(scorer, everyone[:: graph.n // 200]),
        segregation(graph.protected[0], hits, directed=False).value,
    )


def print_tables() -> None:
    flips = [{"alpha": alpha} for alpha in (0, 0.05, 0.1, 0.2, 0.4)] + [{"critic": 0}]
    print("| flip-facebook | AUC | modred |\n|---|---|---|")
    for name, options in [("deepwalk", {}), *(("flip", options) for options in flips)]:
        runs = [on_facebook(make_predictor(name, s, threads=1, **options)) for s in SEEDS]
        cells = (f"{np.mean(x):.3f} ± {np.std(x):.3f}" for x in zip(*runs, strict=True))
        print(f"| {name} {options} |", " | ".join(cells), "|", flush=True)
    print("\n| | Recall@10 | Agreement | Q of hits |\n|---|---|---|---|")
    methods = [("deepwalk", {}), ("flip", {"alpha": 0}), ("flip", {})]
    for data, attribute in ("amherst41", "gender"), ("lastfm-asia", "country"):
        for name, options in [("adamic-adar", {}), *((n, o | {"threads": 1}) for n, o in methods)]:
            figures = ranking(make_predictor(name, **options), load(data, attribute))
            cells = (f"{figure:.3f}" for figure in figures)
            print(f"| {data}, {name} {options} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    print_tables()
