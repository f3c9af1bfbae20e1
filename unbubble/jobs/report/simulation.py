"""A simulation as tables and as a plot."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np

from unbubble.jobs.report import plots
from unbubble.jobs.report.wording import Block, Table, cell
from unbubble.jobs.results.simulation import Round, Scenario, Simulation


def describe_simulation(simulation: Simulation) -> Iterator[Block]:
    yield (
        f"Adamic-Adar against Unbubble ({simulation.predictor}, fairness {simulation.fairness}). "
        f"{simulation.statement} A refused pair is not suggested again."
    )
    for scenario in simulation.scenarios:
        yield f"{_title(scenario)}:"
        measures = [_measure(simulation, name) for name in scenario.unbubble[0].modularity]
        columns = list(product([*measures, "New links"], _systems(scenario)))
        yield Table(
            ["Round", *(f"{what}\n{system}" for what, system in columns)],
            [_row(*pair) for pair in zip(*_systems(scenario).values(), strict=True)],
        )
    yield "These figures follow from the acceptance model. They are not a forecast."


def plot_simulation(simulation: Simulation, path: Path | str) -> None:
    """Draw Q over the rounds: a row for each attribute, and a column for each scenario."""
    scenarios = simulation.scenarios
    names = list(scenarios[0].unbubble[0].modularity)
    figure, panels = plots.new_figure(len(scenarios), len(names), sharey="row")
    for axes, (name, scenario) in zip(panels, product(names, scenarios), strict=True):
        axes.axhline(0, color=plots.MUTED, linewidth=1, linestyle="--", label="Mixed as by chance")
        for index, (system, history) in enumerate(_systems(scenario).items()):
            axes.plot(
                np.array([step.modularity[name] for step in history], float),
                label=f"{system}: {history[-1].accepted:,} new links",
                markevery=max(1, len(history) // 15),
                **plots.series(1 - index),
            )
        axes.set(xlabel="Round", ylabel=_measure(simulation, name))
        axes.set_title(_title(scenario), fontsize="medium")
        axes.locator_params(axis="x", integer=True)
        axes.legend(fontsize="small")
    figure.suptitle(f"Segregation over time, under {simulation.acceptance} acceptance")
    plots.save(figure, path)


def _systems(scenario: Scenario) -> dict[str, list[Round]]:
    return {"Adamic-Adar": scenario.adamic_adar, "Unbubble": scenario.unbubble}


def _row(*steps: Round) -> list[str]:
    values = [cell(step.modularity[name], ".4f") for name in steps[0].modularity for step in steps]
    return [str(steps[0].round), *values, *(f"{step.accepted:,}" for step in steps)]


def _measure(simulation: Simulation, name: str) -> str:
    return f"{'r' if name in simulation.numeric else 'Q'} by {name}"


def _title(scenario: Scenario) -> str:
    if scenario.cross_acceptance == 1:
        return "No extra reluctance between groups"
    return f"Cross-group pairs accept {scenario.cross_acceptance:g} times as often"
