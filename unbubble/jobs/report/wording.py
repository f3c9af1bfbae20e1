"""A run's summary in plain words, and the pieces that other texts share."""

from typing import NamedTuple

from unbubble.jobs.results.audit import AttributeAudit
from unbubble.jobs.results.score import ScoreSummary
from unbubble.jobs.results.summary import AttributeFigures, Figure, Summary
from unbubble.jobs.statistics.small_counts import FEWEST_PEOPLE

# Below this, Q is too slight to call segregation, and a ratio to it means little.
NEAR_ZERO = 0.005
NO_RATIO = "Today's {0} cannot be told from 0, so no ratio to it is given."
SMALL_SETS = (
    f"Any set of under {FEWEST_PEOPLE} people is counted with a larger one, such as the undeclared."
)
_BOUNDS = {
    "no evidence": "Re-ranking did not act on it: there is too little evidence of segregation.",
    "target": "Re-ranking reached the target of {target:g} on the links that it was tuned on.",
    "accuracy budget": "The accuracy budget stopped re-ranking short of the target of {target:g}.",
    "poor value": "Nothing was spent on it: giving up hits would buy next to no mixing here.",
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
        plain = f", against {summary.plain_recall.value or 0:.1%} with fairness off"
        lines.append(f"{found(summary)}{plain * (summary.fairness != 'off')}.")
    lines.extend(_attribute(summary, figures) for figures in summary.attributes)
    cap = f" (the cap is {summary.cap:,})" if summary.cap else ""
    lines.append(
        f"Nobody is in more than {summary.most_shown:,} lists{cap}, and "
        f"{summary.never_shown:,} people are in none."
    )
    return lines + dormant(summary) + summary.notes


def describe_scores(summary: ScoreSummary) -> list[str]:
    lines = [
        f"Scored {summary.pairs:,} pairs with {summary.predictor}, and predicted "
        f"{summary.predicted:,} as links. Fairness ({summary.fairness}) gave up "
        f"{number(summary.accuracy_loss, 'z.1%')} of the expected hits."
    ]
    for a in summary.attributes:
        tuned = f" Lambda is {number(a.strength, '.3g')} (bound: {a.bound})." if a.bound else ""
        lines.append(
            f"{a.name}: Q is {number(a.q_pred, 'z.4f')} with the predicted links and about "
            f"{number(a.q_ref, 'z.4f')} with the true ones, so suggested modred is about "
            f"{number(a.modred, 'z.2f')}.{tuned}"
        )
    return lines + summary.notes


def _attribute(summary: Summary, figures: AttributeFigures) -> str:
    symbol = symbol_of(figures)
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
        text += f" {NO_RATIO.format(symbol)}"
    if figures.accepted_modred.value is not None:
        text += f" Accepted modred is {figures.accepted_modred.text()}"
        if summary.fairness != "off" and figures.plain_accepted_modred.value is not None:
            text += f", against {figures.plain_accepted_modred.value:.2f} with fairness off"
        text += "; 0 means as segregated as today, 1 as mixed as chance."
    return f"{text} {bound(figures)}".rstrip()


def found(summary: Summary) -> str:
    return f"In rehearsal the lists found {summary.recall.text('.1%')} of hidden links"


def dormant(summary: Summary) -> list[str]:
    if (share := summary.dormant_share) is None:
        return []
    return [f"{share:.1%} of the suggestions name someone who has made no link for a year."]


def symbol_of(figures: AttributeFigures | AttributeAudit) -> str:
    return "r" if figures.numeric else "Q"


def bound(figures: AttributeFigures) -> str:
    """Say what stopped the tuning; nothing, if the method does not tune."""
    return _BOUNDS[figures.bound].format(target=figures.target) if figures.bound else ""


def number(figure: Figure, form: str = ".4f") -> str:
    return "not defined" if figure is None else format(figure, form)


def cell(figure: Figure, form: str) -> str:
    return "-" if figure is None else format(figure, form)
