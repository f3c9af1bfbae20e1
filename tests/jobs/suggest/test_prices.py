"""The plain figures, the price list, and spending nothing where nothing can be bought."""

from dataclasses import replace

import numpy as np
import pytest

import unbubble
from tests.support import datasets
from tests.support.graphs import Hidden
from tests.support.reranking import graph_of, settings_of
from unbubble.algorithms.holdout.rehearsal import plan_splits
from unbubble.algorithms.predictors import make_predictor
from unbubble.algorithms.simulation.synthetic import generate
from unbubble.graph import Edges
from unbubble.graph.attribute import Attribute
from unbubble.jobs.results.summary import Estimate, Price, Purchase
from unbubble.jobs.suggest import recommend
from unbubble.jobs.suggest.prices import recommended

PLAIN = {"protected": "gender", "predictor": "resource-allocation"}


def inside(value, estimate):
    return estimate.low <= value <= estimate.high


def current(summary):
    (row,) = (row for row in summary.prices if row.current)
    return row


def test_each_row_holds_on_links_that_the_product_never_saw():
    hidden = Hidden(generate(1500, edges_per_person=15))
    summary, codes = (
        unbubble.suggest(hidden.graph, **PLAIN).summary,
        hidden.graph.protected[0].codes,
    )
    budgets = [row.settings.get("max_accuracy_loss") for row in summary.prices]
    assert budgets == [None, 0.02, 0.05, 0.1, 0.2, 0.4]
    assert sum(row.recommended for row in summary.prices) == 1
    (figures,) = summary.attributes
    assert current(summary).attributes[0].crossing == figures.crossing.fair
    assert summary.prices[0].attributes[0].crossing == figures.crossing.plain
    for row, point in zip(summary.prices, figures.curve, strict=True):
        result, (bought,) = unbubble.suggest(hidden.graph, **PLAIN, **row.settings), row.attributes
        links = hidden.hits(result).simple(directed=False)
        assert inside(np.mean(codes[links.sources] != codes[links.targets]), bought.crossing)
        assert inside(hidden.accepted_modred(result), bought.accepted_modred)
        again = result.summary
        assert again.accuracy_loss.value == row.accuracy_loss.value
        assert again.recall.value == point.recall
        assert again.attributes[0].accepted_modred.value == point.accepted_modred


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("several", {"target_modred": {"gender": 0.3, "age": -10}, "max_accuracy_loss": 0.3}),
        ("directed", {"target_modred": 0, "public": "gender", "max_exposure": 20}),
        ("numeric", {"infer": "zgl"}),
        ("groups", {"fairness": "greedy", "fairness_options": {"share": 0.1}}),
    ],
)
def test_a_run_with_a_rows_settings_gives_that_row(kind, settings):
    graph = graph_of(kind)
    settings = settings_of(graph, **settings)
    off, *rows = recommend(graph, settings).summary.prices
    assert len(rows) > 2
    assert recommend(graph, settings.changed(off.settings)).summary.recall == off.recall
    for row in rows[0], rows[-1]:
        again = current(recommend(graph, settings.changed(row.settings)).summary)
        marks = {"current", "recommended"}
        assert again.model_dump(exclude=marks) == row.model_dump(exclude=marks)


def test_a_target_that_costs_nothing_is_offered_a_higher_one():
    rows = unbubble.suggest(generate(500, lean=0.1), **PLAIN, target_modred=-10).summary.prices
    assert [row.current for row in rows] == [False, True]
    graph = generate(500)
    rows = unbubble.suggest(graph, **PLAIN, target_modred=0, max_accuracy_loss=0.3).summary.prices
    assert rows[-1].settings == {"max_accuracy_loss": 0.4, "target_modred": 1}


def test_the_figures_equal_those_counted_by_hand():
    graph, k = generate(600, undeclared=0.2, lean=0.1), 2
    codes, predictor = graph.protected[0].codes, make_predictor("resource-allocation")
    summary = unbubble.suggest(graph, **PLAIN, top_k=k, public="gender").summary
    (figures,) = summary.attributes

    def crossing(u, others):
        return sum(min(codes[u], codes[v]) >= 0 and codes[u] != codes[v] for v in others)

    hits = plain = ceiling = 0
    for split in plan_splits(graph, predictor):
        lists = unbubble.suggest(split.graph, **PLAIN, top_k=k, fairness="off").suggestions.pairs
        for u, row in enumerate(lists.targets.reshape(-1, k)):
            links = set(split.held_out.indices[slice(*split.held_out.indptr[u : u + 2])])
            hits, plain = hits + len(links & set(row)), plain + crossing(u, links & set(row))
            ceiling += min(crossing(u, links), k)
    found = figures.cross_hits
    assert (found.hits, found.plain, found.ceiling) == (hits, plain, ceiling)
    assert plain < found.fair < found.candidate_ceiling < ceiling
    gained = current(summary).attributes[0].gained.value
    assert gained == pytest.approx((found.fair - plain) / hits)
    first, second = (codes[end] for end in graph.edges[:2])
    known = np.minimum(first, second) >= 0
    assert figures.crossing.today.value == pytest.approx(np.mean((first != second)[known]))
    assert figures.crossing.chance == pytest.approx(0.5, abs=0.02)


def test_a_number_is_told_in_its_own_units_and_the_worst_off_group_is_named():
    graph = graph_of("numeric", 600)
    summary, ages = recommend(graph, settings_of(graph)).summary, graph.protected[0].numbers
    (figures,) = summary.attributes
    gaps = abs(ages[graph.edges.sources] - ages[graph.edges.targets])
    assert figures.crossing.today.value == pytest.approx(gaps.mean())
    assert 2 < figures.crossing.plain.value < figures.crossing.fair.value < 10
    losses = {g.name: 1 - g.recall.value / g.plain_recall.value for g in figures.groups}
    worst = current(summary).worst_off
    assert worst.group == max(losses, key=losses.get)
    assert worst.accuracy_loss.value == pytest.approx(max(losses.values()))


@pytest.mark.parametrize(
    ("rows", "best"),
    [
        ([(0.02, 0.01, "accuracy budget"), (0.08, 0.011, "target"), (0.2, 0.1, "target")], 1),
        ([(0.02, 0.01, "accuracy budget"), (0.1, 0.04, "no room"), (0.3, 0.06, "target")], 1),
        ([(0.02, 0.01, None), (0.1, 0.02, None)], 0),
    ],
)
def test_the_recommended_row_meets_the_target_cheaply_or_is_the_best_bargain(rows, best):
    prices = [
        Price.model_construct(
            accuracy_loss=Estimate(value=loss),
            attributes=[Purchase.model_construct(gained=Estimate(value=gained), bound=bound)],
        )
        for loss, gained, bound in rows
    ]
    assert recommended(prices, [1]) is prices[best]
    if rows[-1][2] is None:
        assert recommended(prices, [3]) is prices[-1]


def divided():
    """Return a graph whose communities each take a side. The links between them are by chance."""
    graph = generate(900)
    sides = graph.attribute("city").codes % 3 > 0
    return replace(
        graph, protected=(Attribute.from_values("side", sides.tolist()), *graph.protected)
    )


def test_nothing_is_spent_on_an_attribute_that_buys_nothing():
    graph = divided()
    alone, both, other = (
        unbubble.suggest(graph, **PLAIN | {"protected": names}, max_accuracy_loss=0.3).summary
        for names in (["side"], ["side", "gender"], ["gender"])
    )
    for summary in alone, both:
        assert (summary.attributes[0].strength, summary.attributes[0].bound) == (0, "poor value")
    assert alone.accuracy_loss.value < 0.02
    assert [(row.current, row.recommended) for row in alone.prices[1:]] == [(True, True)]
    assert both.attributes[1].strength == pytest.approx(other.attributes[0].strength, rel=0.2)


@pytest.mark.parametrize("seed", [5, 9])
def test_all_budgets_agree_on_what_is_poor_value(seed):
    """These rehearsals are near the line, and the two budgets choose different caps."""
    graph = datasets.load("polblogs", "leaning")
    options = PLAIN | {"protected": "leaning", "seed": seed}
    runs = (unbubble.suggest(graph, **options, max_accuracy_loss=x) for x in (0.02, 0.4))
    assert len({run.summary.attributes[0].bound == "poor value" for run in runs}) == 1


def test_nor_is_anything_spent_on_given_pairs():
    graph, sides = divided(), divided().protected[0].codes
    likely = unbubble.suggest(graph, **PLAIN, fairness="off").suggestions.pairs
    anyone = Edges(*np.random.default_rng(0).integers(graph.n, size=(2, 4000)))
    alike = likely.take(sides[likely.sources] == sides[likely.targets]).simple(directed=False)
    few, many = (
        unbubble.score(graph, np.column_stack(pairs[:2]).tolist(), **PLAIN | {"protected": "side"})
        for pairs in (alike.joined(anyone.take(np.s_[:10])), alike.joined(anyone))
    )
    assert (few.summary.attributes[0].bound, few.summary.accuracy_loss) == ("poor value", 0)
    assert many.summary.attributes[0].strength > 0


@pytest.mark.slow
def test_nothing_is_spent_on_political_retweets():
    graph = datasets.load("twitter-political", "leaning")
    summary = unbubble.suggest(graph, protected="leaning", predictor="adamic-adar").summary
    assert summary.attributes[0].bound == "poor value"
    assert summary.accuracy_loss.value < 0.025
