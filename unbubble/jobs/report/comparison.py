"""An evaluation as tables and as a plot."""

import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from unbubble.algorithms.holdout.trials import FEWEST_ACCEPTED
from unbubble.algorithms.measures.parity import Gaps
from unbubble.jobs.report import plots
from unbubble.jobs.report.words import NEAR_ZERO, Block, Table, cell, form_of, of_100
from unbubble.jobs.results.comparison import Comparison, Row, Spread

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_INTRODUCTIONS = {
    "ranking": "A tenth of the links were hidden, and suggestions that hit one count as accepted.",
    "replay": (
        "Lists were made at up to five moments in the last tenth of the graph's history, from the "
        "past alone. A hit is a suggestion that became a link before the next. The first four rows "
        "are baselines; popular is the predictor preferential-attachment."
    ),
    "paper": "Most links were hidden and mixed with as many non-links; a fifth of those trained.",
    "inference": "Each method saw a share of the declared values, and AUC is taken on the others.",
}
_TITLES = {
    "auc": "AUC",
    "accuracy": "Accuracy",
    "q_ref": "Q_ref",
    "q_pred": "Q_pred",
    "modred": "Suggested modred",
    "multiple": "Hits over Adamic-Adar's",
    "q_today": "Q today",
    "q_accepted": "Q accepted",
    "accepted_modred": "Accepted modred",
}
# For each protocol: the plot's measure of accuracy, then the two values of Q and their modred.
_KEYS = {
    "ranking": ("recall", "q_today", "q_accepted", "accepted_modred"),
    "replay": ("multiple", "q_today", "q_accepted", "accepted_modred"),
    "paper": ("auc", "q_ref", "q_pred", "modred"),
}


class Evaluation(Comparison):
    def describe(self) -> Iterator[Block]:
        several = f" Mean ± standard deviation of {self.repeats} repeats." * (self.repeats > 1)
        yield _INTRODUCTIONS[self.protocol] + several
        if self.protocol == "replay":
            yield self._replay_table()
        elif not self._attributes:
            head = ["", *map(self._title, self.rows[0].accuracy)]
            yield Table(head, [[row.name, *self._accuracy(row)] for row in self.rows])
        for name in self._attributes:
            yield from self._link_tables(name) if self.rows else [self._curve_table(name)]

    def plot(self, path: Path | str) -> None:
        """Draw a panel for each attribute: accuracy against modred, or AUC against labelled share.

        A replay, and a graph with no attribute, get a panel of accuracy alone.
        """
        bars = int(self.protocol == "replay" or not self._attributes)
        figure, panels = plots.new_figure(bars + len(self._attributes))
        if bars:
            self._draw_bars(panels[0])
        for axes, name in zip(panels[bars:], self._attributes, strict=True):
            (self._draw_rows if self.rows else self._draw_curve)(axes, name)
            axes.set_title(f"By {name}")
        if self._attributes:
            handles, labels = panels[-1].get_legend_handles_labels()
            figure.legend(handles, labels, loc="outside right upper", frameon=False, fontsize=8)
        plots.save(figure, path)

    @property
    def _attributes(self) -> list[str]:
        names = self.rows[0].attributes if self.rows else (p.attribute for p in self.curve)
        return list(dict.fromkeys(names))

    def _title(self, key: str) -> str:
        return f"Recall@{self.top_k}" if key == "recall" else _TITLES[key]

    def _accuracy(self, row: Row) -> list[str]:
        """Return the figures that stand beside segregation. A replay has a table for its own."""
        return [] if self.protocol == "replay" else [x.text() for x in row.accuracy.values()]

    def _replay_table(self) -> Table:
        columns = {
            "hits": ("Hits", ",.0f"),
            "multiple": (self._title("multiple"), ".2f"),
            "recall": (self._title("recall"), ".3f"),
        }
        if self.rows[0].accuracy["dormant_share"].mean is not None:
            columns["dormant_share"] = ("Silent for a year", ".1%")
        return Table(
            ["", *(title for title, _ in columns.values())],
            [
                [row.name, *(cell(row.accuracy[key].mean, f) for key, (_, f) in columns.items())]
                for row in self.rows
            ],
        )

    def _link_tables(self, name: str) -> Iterator[Block]:
        _, before, after, ratio = _KEYS[self.protocol]
        crossed = "cross_predicted" if self.protocol == "paper" else "cross_accepted"
        today, main = self.rows[0].attributes[name].get("cross_today", Spread()).mean, []
        crossings = [row.attributes[name].get(crossed, Spread()).mean for row in self.rows]
        form = form_of([today, *crossings])
        for row, crossing in zip(self.rows, crossings, strict=True):
            found = row.attributes[name]
            values = [
                of_100(crossing, form),
                *(cell(found[q].mean, ".4f") for q in (before, after)),
            ]
            main.append([row.name, *self._accuracy(row), *values, found[ratio].text(2)])
        accuracy = () if self.protocol == "replay" else self.rows[0].accuracy
        across = f"Of 100 new links,\nbetween groups\n(today {of_100(today, form)})"
        head = [*map(self._title, accuracy), across, *map(self._title, (before, after, ratio))]
        yield Table([f"By {name}", *head], main)
        if all(_too_few(row.attributes[name], after) for row in self.rows):
            yield "Too little evidence: too few hidden links were found to measure segregation on."
        elif abs(self.rows[0].attributes[name][before].mean or 0) < NEAR_ZERO:
            yield "The last column divides by a Q near zero here, so go by the values of Q."
        if self.protocol != "replay":
            yield "Lowest rate over highest (1 is parity), for mixed pairs / pairs of subgroups:"
            head = ["", "Demographic parity", "Equal opportunity", "Equalised odds"]
            yield Table(head, [[row.name, *_parity(row.attributes[name])] for row in self.rows])

    def _curve_table(self, name: str) -> Table:
        aucs = {(p.method, p.share): p.auc for p in self.curve if p.attribute == name}
        methods, shares = dict.fromkeys(m for m, _ in aucs), sorted({s for _, s in aucs})
        return Table(
            [f"AUC on {name}", *(f"{100 * share:g}% labelled" for share in shares)],
            [[m, *(aucs.get((m, share), Spread()).text() for share in shares)] for m in methods],
        )

    def _draw_bars(self, axes: "Axes") -> None:
        key = _KEYS[self.protocol][0]
        means, spreads = np.array([_drawn(row.accuracy[key]) for row in self.rows]).T
        predictors = list(dict.fromkeys(row.asked for row in self.rows))
        bars = axes.barh(
            range(len(self.rows)),
            means,
            height=0.6,
            xerr=spreads if spreads.any() else None,
            color=[plots.series(predictors.index(row.asked))["color"] for row in self.rows],
            tick_label=[textwrap.fill(row.name, 24) for row in self.rows],
        )
        axes.bar_label(bars, fmt="%.2f" if key == "multiple" else "%.3f", padding=3)
        axes.grid(False, axis="y")
        axes.margins(x=0.15)
        axes.invert_yaxis()
        axes.set_xlabel(self._title(key))

    def _draw_rows(self, axes: "Axes", name: str) -> None:
        accuracy, *_, ratio = _KEYS[self.protocol]
        predictors = list(dict.fromkeys(row.asked for row in self.rows))
        methods = list(dict.fromkeys(row.fairness for row in self.rows))
        for row in self.rows:
            (x, dx), (y, dy) = map(_drawn, (row.attributes[name][ratio], row.accuracy[accuracy]))
            axes.errorbar(
                *(x, y, dy, dx),
                color=plots.series(predictors.index(row.asked))["color"],
                marker=plots.series(methods.index(row.fairness))["marker"],
                linestyle="",
                elinewidth=0.8,
                label=row.name,
            )
        axes.axvline(0, color=plots.MUTED, linewidth=0.8)
        axes.set_xlabel(f"{self._title(ratio)} (higher is less segregated)")
        axes.set_ylabel(self._title(accuracy))

    def _draw_curve(self, axes: "Axes", name: str) -> None:
        for index, method in enumerate(dict.fromkeys(p.method for p in self.curve)):
            points = [p for p in self.curve if (p.attribute, p.method) == (name, method)]
            means, spreads = np.reshape([_drawn(p.auc) for p in points], (-1, 2)).T
            shares = [100 * p.share for p in points]
            axes.errorbar(
                shares, means, spreads, elinewidth=0.8, label=method, **plots.series(index)
            )
        axes.set(xlabel="People whose value is shown (%)", ylabel="AUC on the others")


def _too_few(found: dict[str, Spread], q: str) -> bool:
    links = found.get("accepted_links", Spread()).mean
    return found[q].mean is None or (links is not None and links < FEWEST_ACCEPTED)


def _parity(found: dict[str, Spread]) -> Iterator[str]:
    for criterion in Gaps._fields:
        ratios = (found[f"{level}_{criterion}_ratio"].mean for level in ("mixed", "subgroup"))
        yield " / ".join(cell(ratio, ".2f") for ratio in ratios)


def _drawn(figure: Spread) -> tuple[float, float]:
    return np.nan if figure.mean is None else figure.mean, figure.spread or 0.0
