"""A run's summary in plain words, and the pieces that other texts share."""

from typing import NamedTuple

from unbubble.jobs.results.summary import AttributeFigures, Figure, Summary

# Below this, Q is too slight to call segregation, and a ratio to it means little.
NEAR_ZERO = 0.005
_BOUNDS = {
    "no evidence": "Re-ranking did not act on it: there is too little evidence of segregation.",
    "target": "Re-ranking reached the target of {target:g} on the links that it was tuned on.",
    "accuracy budget": "The accuracy budget stopped re-ranking short of the target of {target:g}.",
    "no room": (
        "The target of {target:g} is out of reach: there are too few likely links between groups "
        "to promote without hurting one group's recall."
    ),
}


class Table(NamedTuple):
    head: list[str]
    rows: list[list[str]]


Block = str | Table


def describe(summary: Summary) -> list[str]:
    """Return the sentences of the closing summary, a paragraph at a time."""
    lists = f"{summary.suggestions:,} suggestions for {summary.people:,} people"
    lines = [f"Made {lists} with {summary.predictor}; {summary.fallbacks:,} are fallbacks."]
    if summary.recall.value is not None:
        lines.append(
            f"In rehearsal the lists found {summary.recall.text('.1%')} of hidden links"
            + (
                "."
                if summary.fairness == "off"
                else f", against {_percent(summary)} with fairness off."
            )
        )
    lines.extend(_attribute(summary, figures) for figures in summary.attributes)
    cap = f" (the cap is {summary.cap:,})" if summary.cap else ""
    lines.append(
        f"Nobody is in more than {summary.most_shown:,} lists{cap}, and "
        f"{summary.never_shown:,} people are in none."
    )
    return lines + summary.notes


def _percent(summary: Summary) -> str:
    return f"{summary.plain_recall.value or 0:.1%}"


def _attribute(summary: Summary, figures: AttributeFigures) -> str:
    symbol = "r" if figures.numeric else "Q"
    text = (
        f"By {figures.name} ({figures.declared / summary.people:.0%} declared): {symbol} is "
        f"{number(figures.q_before)} today, and {number(figures.q_after)} if every suggestion were "
        "taken."
    )
    if figures.q_accepted is None:
        text += " There is too little evidence to say what the accepted ones would do."
    else:
        text += f" Among those likely to be accepted it is {number(figures.q_accepted)}."
    if not figures.differs_from_chance:
        text += f" Today's {symbol} cannot be told from 0, so no modred is given."
    if figures.accepted_modred.value is not None:
        text += f" Accepted modred is {figures.accepted_modred.text()}"
        if summary.fairness != "off" and figures.plain_accepted_modred.value is not None:
            text += f", against {figures.plain_accepted_modred.value:.2f} with fairness off"
        text += "; 0 means as segregated as today, 1 as mixed as chance."
    return f"{text} {bound(figures)}".rstrip()


def bound(figures: AttributeFigures) -> str:
    """Say what stopped the tuning; nothing, if the method does not tune."""
    return _BOUNDS[figures.bound].format(target=figures.target) if figures.bound else ""


def number(figure: Figure, form: str = ".4f") -> str:
    return "not defined" if figure is None else format(figure, form)


def cell(figure: Figure, form: str) -> str:
    return "-" if figure is None else format(figure, form)
