"""Runs of every kind to report on. Each gives the page's subject, and the run's own JSON."""

import json
from dataclasses import replace
from datetime import datetime
from itertools import pairwise
from operator import itemgetter
from pathlib import Path

import networkx as nx
import numpy as np

import unbubble
from tests.support import datasets
from unbubble.algorithms.simulation.synthetic import generate
from unbubble.graph.attribute import Attribute
from unbubble.jobs.inputs.sources import Files, JobGraph
from unbubble.jobs.report.page import Subject, on_job, on_records
from unbubble.settings import Settings

ODD = ['<img src="x"><script>alert()</script>', "женщины", "مجموعة", "组", "W" * 70]
NIGHTS = 4


def on_graph(title, graph, **options):
    options = {"predictor": "resource-allocation"} | options
    summary = unbubble.suggest(graph, **options).summary
    subject = Subject(title, "A run on files", summary, Settings(**options).model_dump())
    return subject, {"summary": json.loads(summary.model_dump_json())}


def on_files(name, **options):
    return on_graph(name, Files(*datasets.files(name)), **options)


def easy():
    return on_files("haverford76", protected="gender", public="gender")


def polarised():
    return on_files("polblogs", protected="leaning")


def tiny():
    return on_files("dutch-school", protected=["gender", "religion"])


def eighteen_groups():
    return on_files("lastfm-asia", protected="country")


def numeric():
    """It has dates and rules too, for the replay, dormant accounts and the rules' effects."""
    graph, rng = generate(1200), np.random.default_rng(0)
    people, ages = nx.Graph(), graph.attribute("age").numbers.tolist()
    for at, age in enumerate(ages):
        people.add_node(at, age=age, tenant=age > 55, findable=at % 9 > 0, active=at > 3)
    days = rng.uniform(0, 2000, graph.edges.size)
    for u, v, day in zip(*graph.edges[:2], days, strict=True):
        people.add_edge(int(u), int(v), since=1.4e9 + 86_400 * day)
    rules = {"within": "tenant", "suggestable": "findable", "recipients": "active"}
    return on_graph("numeric", people, protected="age", numeric="age", time="since", **rules)


def inferred():
    graph = generate(1500, undeclared=0.4)
    return on_graph("inferred", graph, protected="gender", infer="one-hop")


def odd_names():
    graph, rng = generate(600, undeclared=0.1), np.random.default_rng(0)
    columns = {"<b>few</b>": ODD[::2], "некоторые": [*ODD, 1, 2, 3], "most": range(25)}
    attributes = [
        Attribute.from_values(name, rng.choice(np.array(values, object), graph.n).tolist())
        for name, values in columns.items()
    ]
    graph = replace(graph, protected=(*graph.protected, *attributes))
    return on_graph(ODD[0], graph, protected=["gender", *columns, "age"])


def released():
    """The records that the first release stored."""
    path = Path(datasets.__file__).parent / "released" / "format-1" / "nodes.jsonl"
    nodes = map(json.loads, path.read_text("utf-8").splitlines())
    records = [
        node[1] | {"started_at": datetime.fromisoformat(node[1]["started_at"]["datetime"])}
        for node in nodes
        if node[0] == "UnbubbleRun" and node[1]["status"] == "published"
    ]
    records.sort(key=itemgetter("started_at"))
    return on_records("friends", records[::-1]), of_records(records)


def nightly(neo):
    """Run a job for some nights. Between them people see their lists, and accept a few."""
    neo.load(generate(900, undeclared=0.1))
    neo.query("MATCH (p:Person) SET p.member = p.id >= 12, p.findable = p.id % 10 > 0")
    job = {"holdout": 0.2, "control": 0.2, "filter": {"member": True}, "suggestable": "findable"}
    rng, config = np.random.default_rng(0), None
    link = "UNWIND $pairs AS p MATCH (a:Person {id: p[0]}), (b:Person {id: p[1]}) "
    for night in range(NIGHTS):
        if config:
            lists = {a: [row["target"] for row in rows] for a, rows in neo.lists().items()}
            viewers = {a: shown for a, shown in lists.items() if a % 12 == 0}
            for person, shown in viewers.items():
                unbubble.query(config, "seen", driver=neo.driver, id=person, others=shown)
            pairs = [
                [a, b]
                for a, shown in lists.items()
                for rank, b in enumerate(shown, 1)
                if rng.random() < (0.2 if a in viewers else 0.03) / rank
            ]
            pairs += rng.integers(900, size=(60, 2)).tolist()
            neo.query(link + "WHERE a <> b MERGE (a)-[:KNOWS]-(b)", pairs=pairs)
        config = neo.config(**job, max_accuracy_loss=0.1 if night else 0.05)
        unbubble.run(config, driver=neo.driver)
    return on_job(JobGraph(config, driver=neo.driver)), of_records(neo.runs())


def of_records(records):
    """Lay run records, oldest first, out as the page's subject has them."""
    last = records[-1]
    runs = [
        {
            "name": f"{str(record['started_at'])[:10]} {str(record['started_at'])[11:16]}",
            "summary": json.loads(record["summary"]),
            "outcomes": _outcomes(following),
            "writing": _writing(record),
        }
        for record, following in pairwise([*records, {}])
    ]
    return {
        "summary": runs[-1]["summary"],
        "runs": runs,
        "outcomes": _outcomes(last),
        "seen": _seen(last),
        "experiment": json.loads(last.get("experiment", "null")),
    }


def _uptake(name, accepted, offered, repeats):
    share = accepted / offered
    # Wilson's interval, for counts that need not be whole.
    scale = 1.96**2 * repeats / offered
    low, high = sorted(np.roots([1 + scale, -2 * share - scale, share**2]).real)
    return {"name": name, "rate": {"value": share, "low": low, "high": high}}


def _outcomes(record):
    if "real_offered" not in record:
        return None
    real = {name[5:]: value for name, value in record.items() if name.startswith("real_")}
    ranks = zip(real["accepted_by_rank"], real["offered_by_rank"], strict=True)
    kinds = {"same": "Same group", "cross": "Different groups"}
    return real | {
        "suggested": real["offered"],
        "rate": real["acceptance_rate"],
        "crossing": real["accepted_cross"] / (real["accepted_cross"] + real["accepted_same"]),
        "by_rank": [_uptake(f"Rank {at}", *counts, 2) for at, counts in enumerate(ranks, 1)],
        "by_kind": [
            _uptake(name, real[f"accepted_{kind}"], real[f"offered_{kind}"], 2)
            for kind, name in kinds.items()
        ],
    }


def _writing(record):
    if "lists" not in record:
        return None
    lists, written = record["lists"], record["lists_written"]
    return {"lists": lists, "written": written, "share": written / lists}


def _seen(record):
    if "real_impressions" not in record:
        return None
    repeats = zip(
        *(record[f"real_{x}_by_repeat"] for x in ("accepted", "impressions")), strict=True
    )
    return {name.removeprefix("rotation_"): value for name, value in record.items()} | {
        "impressions": record["real_impressions"],
        "accepted": record["real_accepted_seen"],
        "rate": record["real_acceptance_per_impression"],
        "by_repeat": [_uptake(f"Showing {at}", *pair, 1) for at, pair in enumerate(repeats, 1)],
    }
