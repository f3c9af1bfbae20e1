"""What a run's figures allow one to claim about one protected attribute, and no more.

The page and the terminal both take their claims from here, so they tell one story.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from unbubble.jobs.report.words import (
    NEAR_ZERO,
    NO_RATIO,
    cell,
    crossing,
    form_of,
    interval,
    members,
    number,
    of_100,
    share,
    symbol,
)
from unbubble.jobs.results.summary import AttributeFigures, Estimate, Summary
from unbubble.jobs.statistics.small_counts import OTHERS, UNDECLARED

Tone = Literal["good", "unsure", "bad"]
_THIN_COVERAGE, _DOMINANT, _MOST_NAMED = 0.8, 0.95, 3
# An interval with no more than this share above 0 leans clearly one way.
_SLIVER = 0.15
STOPS = {
    "no evidence": "Nothing was spent on mixing: there is too little evidence to act on.",
    "poor value": (
        "Nothing was spent on mixing: a tenth of the accepted suggestions would buy next to none."
    ),
    "accuracy budget": "The accuracy budget stopped the re-ranking.",
    "no room": "Re-ranking ran out of likely links between groups that it could promote.",
    "target": "Re-ranking stopped where it expected to meet the target.",
}
"""For each `bound`, why tuning stopped. None of them says what came of it."""


class Verdict(NamedTuple):
    tone: Tone
    headline: str
    plainly: str
    """The figures as so many of 100 links. Empty where they were not measured."""
    text: str
    """Why the headline is so, and what became of the target."""
    measures: str
    """The same in Q and modred."""
    cautions: list[str]


def judge(summary: Summary, figures: AttributeFigures) -> Verdict:
    """Go by the interval on held-out links, never by what the tuning hoped for."""
    tone, headline, meaning = _finding(summary, figures)
    if summary.fairness == "off":
        headline = f"Fairness is off. {headline}"
    return Verdict(
        tone,
        headline,
        _plainly(summary, figures),
        f"{meaning} {story(summary, figures)}".strip(),
        " ".join(_measures(summary, figures)),
        list(_cautions(summary, figures)) if has_evidence(summary) else [],
    )


def has_evidence(summary: Summary) -> bool:
    """Say whether enough hidden links were held out to judge the lists by."""
    return summary.rehearsed and summary.recall.value is not None


def story(summary: Summary, figures: AttributeFigures) -> str:
    """Say what stopped the tuning, and whether the held-out links show the target to be met."""
    found, bound = figures.accepted_modred, figures.bound
    if summary.fairness == "off":
        return ""
    if bound and not summary.rehearsed:
        return STOPS["no evidence"]
    stop = STOPS[bound] if bound else f"The method {summary.fairness} is not tuned to a target."
    if bound == "target" and not figures.strength:
        stop = "Nothing was spent on mixing: in tuning, new links were mixed enough as they came."
    if not bound or found.low is None or found.high is None or _little_today(figures):
        return stop
    target = "The target, links as mixed as chance,"
    if figures.target != 1:
        target = f"The target, {figures.target:.0%} less segregation than today,"
    if found.low >= figures.target:
        return f"{stop} {target} is met."
    if found.high >= figures.target:
        return f"{stop} {target} may be met, but that is not confirmed."
    return f"{stop} {target} is missed{' on links that it was not tuned on' * (bound == 'target')}."


def _finding(summary: Summary, figures: AttributeFigures) -> tuple[Tone, str, str]:
    today, found = figures.q_before, figures.accepted_modred
    if today is None:
        few = "Too few links join two people who both declared a value."
        return "unsure", "Too little evidence: segregation cannot be measured", few
    if not has_evidence(summary):
        few = "Too few hidden links were found to test the lists on."
        return "unsure", "Too little evidence: the graph is too small to rehearse on", few
    if figures.q_accepted is not None and _little_today(figures):
        lowest = figures.q_accepted_low if found.high is None else today - found.high * abs(today)
        if lowest is not None and lowest >= NEAR_ZERO:
            return "bad", "Little segregation today, but the suggestions add some", ""
        return "unsure", "Little or no segregation today to reduce", ""
    if found.low is None or found.high is None:
        few = "The lists found too few hidden links between people who declared a value."
        return "unsure", "Too little evidence to tell", few
    tone, headline, meaning = _direction(found.low, found.high, figures.target, summary.fairness)
    plain = figures.plain_accepted_modred.high
    if figures.bound == "poor value":
        grows = ", and they add to segregation" * (tone == "bad")
        return "bad" if grows else "unsure", f"Suggestions can buy no mixing here{grows}", ""
    if summary.fairness != "off" and plain is not None and plain < found.low <= 0:
        ending = "segregation still grows" if tone == "bad" else "segregation may not fall"
        headline = f"Better than with fairness off, but {ending}"
    return tone, headline, meaning


def _little_today(figures: AttributeFigures) -> bool:
    return (figures.q_before or 0) < NEAR_ZERO or not figures.differs_from_chance


def _direction(low: float, high: float, target: float, fairness: str) -> tuple[Tone, str, str]:
    if high < 0:
        return "bad", "The suggestions add to segregation", ""
    if low <= 0:
        unclear = "The difference from today is within the margin of error."
        if high < _SLIVER * (high - low):
            return "unsure", "The suggestions probably add to segregation", unclear
        return "unsure", "Too uncertain to tell whether segregation falls", unclear
    if fairness == "off":
        return "good", "The suggestions reduce segregation even so", ""
    if low >= target:
        return "good", "Reduces segregation, and meets the target", ""
    if high >= target:
        return "good", "Reduces segregation, and may meet the target", ""
    return "unsure", "Reduces segregation, but falls short of the target", ""


def crossing_form(figures: AttributeFigures) -> str:
    found = figures.crossing
    values = (found.today.value, found.plain.value, found.fair.value)
    return form_of(values, numeric=figures.numeric)


def would_cross(figures: AttributeFigures, mixed: Estimate) -> str:
    """Say how mixed some new links would be, without a full stop."""
    amount = of_100(mixed.value, crossing_form(figures))
    if figures.numeric:
        return f"The two people in a new link would be {amount} apart in {figures.name}, on average"
    return f"Of 100 new links, {amount} would join different groups"


def _plainly(summary: Summary, figures: AttributeFigures) -> str:
    found, form = figures.crossing, crossing_form(figures)
    today, plain = (of_100(x.value, form) for x in (found.today, found.plain))
    if found.fair.value is None:
        if found.today.value is None:
            return ""
        if figures.numeric:
            return f"Today two linked people are {today} apart in {figures.name}, on average."
        return crossing("links today", found.today.value, {"by chance": found.chance})
    do, would = f"{today} do", f"{plain} would"
    if figures.numeric:
        do, would = f"they are {today} apart", f"they would be {plain} apart"
    others = [f"today {do}"] * (found.today.value is not None)
    if summary.fairness != "off" and found.plain.value is not None:
        others.append(f"with fairness off {would}")
    sentences = (would_cross(figures, found.fair), "; ".join(others).capitalize())
    return " ".join(f"{sentence}." for sentence in sentences if sentence)


def _measures(summary: Summary, figures: AttributeFigures) -> Iterator[str]:
    q, found = symbol(numeric=figures.numeric), figures.accepted_modred
    if figures.q_before is None:
        return
    text = f"{q} is {number(figures.q_before)} today"
    if figures.q_accepted is not None:
        text += f", {number(figures.q_accepted)} among the links likely to be accepted"
    yield f"{text}, and {number(figures.q_after)} if every suggestion were taken."
    if not figures.differs_from_chance:
        yield NO_RATIO.format(q)
    if found.value is None:
        return
    text = f"Accepted modred is {interval(found)}"
    if summary.fairness != "off" and figures.plain_accepted_modred.value is not None:
        text += f", against {interval(figures.plain_accepted_modred)} with fairness off"
    yield f"{text}; 0 means as segregated as today, 1 as mixed as chance."
    today, fair = figures.crossing.today.value, figures.crossing.fair.value
    if today and fair and (fair - today) * found.value < 0:
        yield f"It disagrees with the plain count, as {q} allows for who does the linking."
    if abs(figures.q_before) < NEAR_ZERO:
        yield f"Accepted modred divides by today's {q}, so it means little here."
    elif figures.bound:
        yield f"The target is {cell(figures.target, 'g')}."


def _cautions(summary: Summary, figures: AttributeFigures) -> Iterator[str]:
    if (declared := figures.declared / summary.people) < _THIN_COVERAGE:
        yield f"Only {share(declared)} of people declared a value, and this covers them alone."
    largest = max(
        (g.people for g in figures.groups if g.name not in (OTHERS, UNDECLARED)), default=0
    )
    if not figures.numeric and largest > _DOMINANT * figures.declared:
        yield "Nearly everyone is in one group, so Q stays small even if the rest are cut off."
    limit = 2 * summary.max_accuracy_loss
    hurt = [
        members(figures.name, group.name)
        for group in figures.groups
        if group.recall.value is not None
        and group.recall.value < (1 - limit) * (plain := group.plain_recall.value or 0)
        and (group.recall.high or 0) < plain
    ]
    if hurt:
        named = "; ".join(hurt[:_MOST_NAMED]) + "; and others" * (len(hurt) > _MOST_NAMED)
        yield f"In rehearsal, more than twice the accuracy budget was given up by {named}."


def cost(summary: Summary) -> str:
    """Say what the re-ranking takes from the accepted suggestions. Empty if nothing can be said."""
    loss, budget = summary.accuracy_loss.value, summary.max_accuracy_loss
    if summary.fairness == "off" or loss is None or not has_evidence(summary):
        return ""
    if loss <= 0:
        return "This costs no accepted suggestions, as far as can be measured."
    idle = summary.fairness == "modred" and not any(a.strength for a in summary.attributes)
    # Just over the budget, a whole number would seem to equal it.
    form = ".1%" if budget < loss < budget + 0.005 else form_of([loss])
    spender = "The cap on how many lists name one person" if idle else "This"
    text = f"{spender} costs {of_100(loss, form)} of every 100 accepted suggestions"
    if loss <= budget:
        return f"{text}."
    noise = " but within the margin of error" * ((summary.accuracy_loss.low or loss) <= budget)
    return f"{text}, over the budget of {of_100(budget, form_of([budget]))}{noise}."
