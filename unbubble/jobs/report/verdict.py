"""What a run's figures allow one to claim about one protected attribute, and no more."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from unbubble.jobs.report import wording
from unbubble.jobs.report.wording import NEAR_ZERO, NO_RATIO, bound, number, symbol_of
from unbubble.jobs.results.summary import AttributeFigures, Estimate, Summary
from unbubble.jobs.statistics.small_counts import OTHERS, UNDECLARED

Tone = Literal["good", "unsure", "bad"]
_THIN_COVERAGE, _DOMINANT = 0.8, 0.95


class Verdict(NamedTuple):
    tone: Tone
    headline: str
    text: str
    cautions: list[str]


def judge(summary: Summary, figures: AttributeFigures) -> Verdict:
    """Go by the interval on held-out links, never by what the tuning hoped for."""
    tone, headline, text = _finding(summary, figures)
    if summary.fairness == "off":
        headline = f"Fairness is off. {headline}"
    return Verdict(tone, headline, text, list(_cautions(summary, figures)))


def _finding(summary: Summary, figures: AttributeFigures) -> tuple[Tone, str, str]:
    today, found = figures.q_before, figures.accepted_modred
    if today is None:
        return (
            "unsure",
            "Too little evidence: segregation cannot be measured",
            "Too few links join two people who both declared a value.",
        )
    if not summary.rehearsed:
        return (
            "unsure",
            "Too little evidence: the graph is too small to rehearse on",
            "Too few hidden links were found to test the lists on.",
        )
    if figures.q_accepted is not None and (today < NEAR_ZERO or not figures.differs_from_chance):
        return _without_segregation(figures, today)
    if found.low is None or found.high is None:
        return (
            "unsure",
            "Too little evidence to tell",
            "The lists found too few hidden links between people who declared a value.",
        )
    tone, headline, meaning = _direction(found.low, found.high, figures.target, summary.fairness)
    text = f"{meaning} Accepted modred is {found.text()}"
    if summary.fairness == "off":
        return tone, headline, f"{text}. Nothing was done to change that."
    plain = figures.plain_accepted_modred
    if plain.high is not None and plain.high < found.low <= 0:
        ending = "segregation still grows" if tone == "bad" else "segregation may not fall"
        headline = f"Better than with fairness off, but {ending}"
    text += f", against {plain.text()} with fairness off."
    return tone, headline, f"{text} {_target(found, figures)}"


def _direction(low: float, high: float, target: float, fairness: str) -> tuple[Tone, str, str]:
    links = "The links that people are likely to accept"
    if high < 0:
        more = f"{links} are more segregated than today's."
        return "bad", "The suggestions add to segregation", more
    if low <= 0:
        unclear = f"{links} may be more or less segregated than today's: the interval includes 0."
        return "unsure", "Too uncertain to tell whether segregation falls", unclear
    less, headline = f"{links} are less segregated than today's.", "Reduces segregation"
    if fairness == "off":
        return "good", "The suggestions reduce segregation even so", less
    if low >= target:
        return "good", f"{headline}, and meets the target", less
    if high >= target:
        return "good", f"{headline}, and may meet the target", less
    return "unsure", f"{headline}, but falls short of the target", less


def _target(found: Estimate, figures: AttributeFigures) -> str:
    assert found.low is not None and found.high is not None
    if found.low >= figures.target:
        return f"The whole interval is at or above the target of {figures.target:g}."
    if found.high >= figures.target:
        return f"{bound(figures)} The target lies inside the interval, so it is not confirmed."
    if figures.bound == "target":
        return f"Tuning reached the target of {figures.target:g}, but the held-out links did not."
    return bound(figures) or f"The target is {figures.target:g}."


def _without_segregation(figures: AttributeFigures, today: float) -> tuple[Tone, str, str]:
    symbol, best = symbol_of(figures), figures.accepted_modred.high
    text = (
        f"{symbol} is {number(today)} today, where 0 is chance, and {number(figures.q_accepted)} "
        "among the links likely to be accepted."
    )
    if not figures.differs_from_chance:
        text += f" {NO_RATIO.format(symbol)}"
    elif abs(today) < NEAR_ZERO:
        text += f" Accepted modred divides by today's {symbol}, so it means little here."
    lowest_q = figures.q_accepted_low if best is None else today - best * abs(today)
    if lowest_q is not None and lowest_q >= NEAR_ZERO:
        return "bad", "Little segregation today, but the suggestions add some", text
    return "unsure", "Little or no segregation today to reduce", text


def _cautions(summary: Summary, figures: AttributeFigures) -> Iterator[str]:
    if (share := figures.declared / summary.people) < _THIN_COVERAGE:
        yield f"Only {share:.0%} of people declared a value, and this verdict covers them alone."
    largest = max(
        (g.people for g in figures.groups if g.name not in (OTHERS, UNDECLARED)), default=0
    )
    if not figures.numeric and largest > _DOMINANT * figures.declared:
        yield "Nearly everyone is in one group, so Q stays small even if the rest are cut off."
    limit = 2 * summary.max_accuracy_loss
    hurt = [
        group.name
        for group in figures.groups
        if group.recall.value is not None
        and group.recall.value < (1 - limit) * (group.plain_recall.value or 0)
    ]
    if hurt:
        yield (
            f"Measured recall fell by over {limit:.0%}, twice the accuracy budget, for: "
            f"{', '.join(hurt)}. See the intervals by group."
        )


def cost(summary: Summary) -> str:
    """Say what the lists find, and what fairness took from that."""
    if summary.recall.value is None:
        return "Accuracy was not measured."
    text = f"{wording.found(summary)}."
    loss = summary.accuracy_loss
    if summary.fairness == "off" or loss.value is None:
        return text
    if loss.value < 0:
        return f"{text} That is {-loss.value:.1%} more than with fairness off."
    side = "over" if loss.value > summary.max_accuracy_loss else "within"
    return (
        f"{text} Fairness cost {loss.text('.1%')} of the hits, {side} the budget of "
        f"{summary.max_accuracy_loss:.0%}."
    )
