"""Tables 3 and 4 of Masrour et al. (2020), beside the published values.

    python -m benchmarks.paper_tables [FOLDER ...] [--protected COLUMN]
                                      [--repeats 10] [--rows DW FLIP ...]

With no folder it takes the Dutch school and Facebook from UNBUBBLE_DATA. A folder has nodes.csv and
edges.csv, and may have examples.csv (source,target,label), the links and non-links to test on.
Without that file the graph is split anew for each repeat.
"""

import argparse
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks.datasets import data_folder, table_in
from benchmarks.harness import print_markdown
from unbubble.algorithms.holdout.sampling import paper_split
from unbubble.algorithms.measures.homophily import Homophily, homophily
from unbubble.algorithms.predictors.base import Examples
from unbubble.connector.files.reader import read_graph
from unbubble.errors import UnbubbleError
from unbubble.graph import Edges, Graph
from unbubble.jobs.evaluate import rows_of
from unbubble.jobs.evaluate.protocols import on_examples
from unbubble.jobs.inputs.pairs import load_examples
from unbubble.jobs.report.words import cell
from unbubble.jobs.results.comparison import Row
from unbubble.settings import Settings

DUTCH, FACEBOOK = "flip-dutch-school", "flip-facebook"
BASELINES = {
    "Jac": "jaccard",
    "Ad-Ad": "adamic-adar",
    "Pr-At": "preferential-attachment",
    "DW": "deepwalk:threads=1",
}
POST = {"": "off", "+PEO": "equalized-odds", "+GM": "greedy:swap=false"}
FLIP = "flip:threads=1"
METHODS = {
    **{name + end: (base, post) for end, post in POST.items() for name, base in BASELINES.items()},
    "FLIP": (FLIP, "off"),
    "Our default": ("learned", "modred"),
}
TABLE_3 = {DUTCH: (0.3662, 0.5406, 0.1699), FACEBOOK: (0.050, 0.053, 0.047)}
# AUC and modred on the Dutch school, then on Facebook.
TABLE_4 = {
    "Jac": (0.6500, -0.5030, 0.8305, -0.1494),
    "Ad-Ad": (0.6571, -0.3761, 0.8360, 0.2224),
    "Pr-At": (0.6023, 0.4431, 0.8068, 0.4601),
    "DW": (0.5287, -0.0471, 0.9510, 0.0889),
    "Jac+PEO": (0.5356, 0.0325, 0.7992, -0.5575),
    "Ad-Ad+PEO": (0.5275, -0.2337, 0.7992, 0.0132),
    "Pr-At+PEO": (0.5054, 0.0219, 0.6822, -0.2080),
    "DW+PEO": (0.4908, -0.1209, 0.9489, 0.0142),
    "Jac+GM": (0.6571, -0.2179, 0.8421, 0.6613),
    "Ad-Ad+GM": (0.6528, -0.2110, 0.8421, 0.6613),
    "Pr-At+GM": (0.5827, 0.1795, 0.7400, 0.9190),
    "DW+GM": (0.5363, 0.1335, 0.9013, 0.4972),
    "FLIP": (0.6576, 0.3592, 0.8601, 0.3483),
}


def read(folder: Path, protected: str) -> tuple[Graph, Examples | None]:
    nodes, edges, examples = (table_in(folder, name) for name in ("nodes", "edges", "examples"))
    graph = read_graph(nodes, edges, protected=[protected], time="off")
    return graph, load_examples(examples if examples.exists() else None, graph)


def link_chances(folder: Path, protected: str) -> Homophily:
    """Return a row of Table 3, which is about the whole graph: edges and hidden links together."""
    whole = folder.with_name("facebook-ego107")
    if folder.name == FACEBOOK and whole.is_dir():
        # The authors' split lacks some edges of the graph that their table describes.
        graph = read(whole, "gender")[0]
        gender = graph.protected[0]
        three = replace(gender, groups=("unknown", *gender.groups), codes=gender.codes + 1)
        return homophily(three, graph.edges, directed=False)
    graph, examples = read(folder, protected)
    links = graph.edges
    if examples is not None:
        links = links.joined(Edges(*examples[:2]).take(examples.labels))
    return homophily(graph.protected[0], links, directed=False)


def compare(folder: Path, protected: str, repeats: int, names: Iterable[str]) -> dict[str, Row]:
    """Return the named rows of Table 4."""
    graph, examples = read(folder, protected)
    wanted, measured = {name: METHODS[name] for name in names}, []
    for seed in range(repeats):
        task = paper_split(graph, seed) if examples is None else (graph, examples)
        settings = Settings(protected=protected, seed=seed)
        for predictor in dict.fromkeys(base for base, _ in wanted.values()):
            fairness = [post for base, post in wanted.values() if base == predictor]
            measured += on_examples(*task, settings, [predictor], fairness)
    rows = {(row.asked, row.fairness): row for row in rows_of(measured)}
    return {name: rows[method] for name, method in wanted.items()}


def table_3(folders: Sequence[Path], protected: str) -> Iterator[Sequence[str]]:
    yield "Graph", "P(link)", "Paper", "Same group", "Paper", "Different groups", "Paper"
    for folder in folders:
        both = zip(
            link_chances(folder, protected), TABLE_3.get(folder.name, [None] * 3), strict=True
        )
        yield folder.name, *(t for ours, paper in both for t in (f"{ours:.4f}", cell(paper, "g")))


def table_4(
    folder: Path, protected: str, repeats: int, names: Iterable[str]
) -> Iterator[Sequence[str]]:
    yield folder.name, "AUC", "Paper", "Modred", "Paper", "Q_ref", "Q_pred", "Accuracy"
    columns = {DUTCH: slice(0, 2), FACEBOOK: slice(2, 4)}.get(folder.name, slice(0))
    for name, row in compare(folder, protected, repeats, names).items():
        auc, modred = TABLE_4.get(name, ())[columns] or (None, None)
        found = row.attributes[protected]
        yield (
            name,
            *(row.accuracy["auc"].text(), cell(auc, ".3f")),
            *(found["modred"].text(2), cell(modred, ".2f")),
            *(cell(found[q].mean, "z.4f") for q in ("q_ref", "q_pred")),
            cell(row.accuracy["accuracy"].mean, ".3f"),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--protected", default="group")
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--rows", nargs="*", choices=METHODS, default=[*METHODS], help="of Table 4")
    given = parser.parse_args()
    if given.repeats < 1:
        parser.error("ask for at least one repeat")
    folders = given.folders or [data_folder() / name for name in (DUTCH, FACEBOOK)]
    print_markdown(table_3(folders, given.protected))
    for folder in folders:
        print_markdown(table_4(folder, given.protected, given.repeats, given.rows))


if __name__ == "__main__":
    try:
        main()
    except UnbubbleError as error:
        sys.exit(f"Error: {error}")
