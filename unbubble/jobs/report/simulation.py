"""A simulation as tables and as a plot."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np

from unbubble.jobs.report import plots
from unbubble.jobs.report.words import Block, Table, cell, counted, crossing
from unbubble.jobs.results.simulation import RotationEffect, Round, Scenario, Simulation


def describe_simulation(simulation: Simulation) -> Iterator[Block]:
    yield (
        f"Adamic-Adar against Unbubble ({simulation.predictor}, fairness {simulation.fairness}). "
        f"{simulation.statement} A refused pair is not suggested again."
    )
    for scenario in simulation.scenarios:
        yield f"{_title(scenario)}:"
        yield from _mixing(simulation, scenario.unbubble, "with Adamic-Adar", scenario.adamic_adar)
        yield _table(simulation, _systems(scenario))
    rotation = simulation.rotation
    yield f"Unbubble with and without rotation, in the first scenario. {rotation.statement}"
    yield from _mixing(simulation, rotation.on, "without rotation", rotation.off)
    yield _table(simulation, _rotations(rotation))
    yield (
        f"{_gain(rotation)} Its discount at the end is {rotation.discount:g}, "
        f"{'learned from these rounds' if rotation.learned else 'the default'}."
    )
    yield "These figures follow from the acceptance model. They are not a forecast."


def plot_simulation(simulation: Simulation, path: Path | str) -> None:
    """Draw Q over the rounds: a row for each attribute, and a column for each scenario.

    The last column has the new links with and without rotation.
    """
    scenarios = simulation.scenarios
    names = list(scenarios[0].unbubble[0].modularity)
    figure, panels = plots.new_figure(len(scenarios) + 1, len(names))
    grid = np.reshape(np.array(panels, object), (len(names), -1))
    for (row, name), (column, scenario) in product(enumerate(names), enumerate(scenarios)):
        axes = grid[row, column]
        if column:
            axes.sharey(grid[row, 0])
        axes.axhline(0, color=plots.MUTED, linewidth=1, linestyle="--", label="Mixed as by chance")
        for index, (system, history) in enumerate(_systems(scenario).items()):
            axes.plot(
                np.array([step.modularity[name] for step in history], float),
                label=f"{system}: {counted(history[-1].accepted, 'new link')}",
                markevery=max(1, len(history) // 15),
                **plots.series(1 - index),
            )
        axes.set(xlabel="Round", ylabel=_measure(simulation, name))
        axes.set_title(_title(scenario), fontsize="medium")
    for index, (system, history) in enumerate(_rotations(simulation.rotation).items()):
        grid[0, -1].plot(
            [step.accepted for step in history],
            label=f"{system}: {counted(history[-1].accepted, 'new link')}",
            markevery=max(1, len(history) // 15),
            **plots.series(3 - index),
        )
    grid[0, -1].set(xlabel="Round", ylabel="New links")
    title = f"Ignored suggestions return, {simulation.rotation.fatigue:.0%} less likely each time"
    grid[0, -1].set_title(title, fontsize="medium")
    for axes in grid[1:, -1]:
        axes.remove()
    for axes in figure.axes:
        axes.locator_params(axis="x", integer=True)
        axes.legend(fontsize="small")
    figure.suptitle(f"Segregation and new links, under {simulation.acceptance} acceptance")
    plots.save(figure, path)


def _systems(scenario: Scenario) -> dict[str, list[Round]]:
    return {"Adamic-Adar": scenario.adamic_adar, "Unbubble": scenario.unbubble}


def _rotations(rotation: RotationEffect) -> dict[str, list[Round]]:
    return {"No rotation": rotation.off, "Rotation": rotation.on}


def _gain(rotation: RotationEffect) -> str:
    off, on = rotation.off[-1].accepted, rotation.on[-1].accepted
    if on == off:
        return "Rotation leaves the number of new links as it is."
    share = f" ({on / off - 1:+.1%})" if off else ""
    return f"Rotation {'gains' if on > off else 'costs'} {counted(abs(on - off), 'link')}{share}."


def _mixing(
    simulation: Simulation, ours: list[Round], case: str, theirs: list[Round]
) -> Iterator[str]:
    for name, found in ours[-1].cross_share.items():
        if found is not None:
            others, numeric = {case: theirs[-1].cross_share[name]}, name in simulation.numeric
            yield f"By {name}: {crossing('new links', found, others, numeric=numeric)}"


def _table(simulation: Simulation, systems: dict[str, list[Round]]) -> Table:
    measures = [_measure(simulation, name) for name in simulation.rotation.on[0].modularity]
    columns = product([*measures, "New links"], systems)
    return Table(
        ["Round", *(f"{what}\n{system}" for what, system in columns)],
        [_row(*pair) for pair in zip(*systems.values(), strict=True)],
    )


def _row(*steps: Round) -> list[str]:
    values = [cell(step.modularity[name], ".4f") for name in steps[0].modularity for step in steps]
    return [str(steps[0].round), *values, *(f"{step.accepted:,}" for step in steps)]


def _measure(simulation: Simulation, name: str) -> str:
    return f"{'r' if name in simulation.numeric else 'Q'} by {name}"


def _title(scenario: Scenario) -> str:
    if scenario.cross_acceptance == 1:
        return "No extra reluctance between groups"
    return f"Cross-group pairs accept {scenario.cross_acceptance:g} times as often"
