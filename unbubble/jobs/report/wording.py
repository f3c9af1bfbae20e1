"""A run's summary in plain words. The page has the same sentences as the terminal."""

from collections.abc import Iterator

from unbubble.jobs.report import advice, verdict
from unbubble.jobs.report.words import (
    cell,
    counted,
    crossing,
    form_of,
    interval,
    number,
    of_100,
    symbol,
)
from unbubble.jobs.results.score import PairFigures, ScoreSummary
from unbubble.jobs.results.summary import RuleEffect, Summary

_RULES = {
    "filter": ("is|are", "left out altogether"),
    "suggestable": ("appears|appear", "in no list"),
    "recipients": ("gets|get", "no list"),
    "within": ("is|are", "kept apart from those with the commonest value"),
}


def describe(summary: Summary) -> list[str]:
    """Return the closing summary, a paragraph at a time: the decision first, measures after."""
    lists = f"{counted(summary.suggestions, 'suggestion')} for {counted(summary.people, 'person')}"
    measures = [
        f"By {figures.name}, {text}"
        for figures in summary.attributes
        if (text := verdict.judge(summary, figures).measures)
    ]
    lines = [f"Made {lists} with {summary.predictor}.", *decision(summary), *measures]
    lines += [accuracy(summary), replay(summary), reach(summary), dormant(summary)]
    return [*filter(None, lines), *(f"{a}: {b}" for a, b in rules(summary)), *summary.notes]


def verdicts(summary: Summary) -> list[str]:
    """Return a line for each protected attribute, or else one on accuracy."""
    lines, cost = [], verdict.cost(summary)
    for figures in summary.attributes:
        found = verdict.judge(summary, figures)
        parts = [found.plainly, cost * (len(summary.attributes) == 1), f"{found.headline}."]
        lines.append(" ".join(filter(None, [f"By {figures.name}:", *parts, found.text])))
    return lines or [accuracy(summary) or "Accuracy was not measured."]


def decision(summary: Summary) -> Iterator[str]:
    for figures, line in zip(summary.attributes, verdicts(summary), strict=False):
        yield line
        yield from (f"Caution: {text}" for text in verdict.judge(summary, figures).cautions)
        yield advice.dead_end(summary, figures)
    if len(summary.attributes) != 1:
        yield verdict.cost(summary)
    for lead, lines, text in advice.offers(summary):
        settings = f" Config: `{'` and `'.join(lines)}`." * bool(lines)
        yield f"{lead}. {text}".rstrip() + settings


def accuracy(summary: Summary) -> str:
    if summary.recall.value is None:
        return ""
    text = f"In rehearsal the lists found {interval(summary.recall, '.1%')} of hidden links"
    plain = f", against {cell(summary.plain_recall.value, '.1%')} with fairness off"
    return f"{text}{plain * (summary.fairness != 'off')}."


def replay(summary: Summary) -> str:
    """Compare the lists with the best of the baselines."""
    if not summary.replay:
        return ""
    best = max(summary.replay.baselines, key=lambda baseline: baseline.hits)
    low, high = best.multiple.low, best.multiple.high
    if low is None or high is None or not verdict.has_evidence(summary):
        return "Too little evidence to compare the lists with baselines."
    text = (
        f"In rehearsal on history, the lists had {interval(best.multiple)} times the hits of "
        f"the best baseline, {best.name}."
    )
    if high < 1:
        return f"{text} So the baseline did better."
    return text if low > 1 else f"{text} That is too close to tell them apart."


def reach(summary: Summary) -> str:
    cap = f" (the cap is {summary.cap:,})" if summary.cap else ""
    unseen = f"{counted(summary.never_shown, 'person', 'is|are')} in none"
    text = (
        f"Nobody is in more than {counted(summary.most_shown, 'list')}{cap}, and "
        f"{unseen if summary.never_shown else 'everyone is in at least one'}."
    )
    if summary.fallbacks:
        fallbacks = counted(summary.fallbacks, "suggestion", "is a fallback|are fallbacks")
        text += f" {fallbacks}, made without a mutual connection to go by."
    return text


def dormant(summary: Summary) -> str:
    if summary.dormant_share is None:
        return ""
    text = (
        f"{summary.dormant_share:.1%} of the suggestions name someone who has made no link for a "
        "year."
    )
    if summary.dormant_people is None:
        return text
    return f"{text} That is true of {summary.dormant_people:.1%} of all people."


def rules(summary: Summary) -> Iterator[tuple[str, str]]:
    """Yield each rule, and what it did."""
    if not (found := summary.rules):
        return
    yield from map(_rule, found.each)
    if found.excluded_pairs != 0:
        pairs = counted(found.excluded_pairs, "pair", "is|are")
        yield "Excluded, dismissed or pending", f"{pairs} never suggested."
    together = [f"people are in {counted(found.partitions, 'separate set')}"] * (
        found.partitions > 1
    )
    if found.stranded != 0:
        together.append(f"{counted(found.stranded, 'recipient', 'has|have')} nobody to be shown")
    if together:
        yield "All rules together", f"{', and '.join(together)}."


def _rule(effect: RuleEffect) -> tuple[str, str]:
    verb, outcome = _RULES[effect.setting]
    name = f"`{effect.setting}`" + f" ({effect.name})" * bool(effect.name)
    if effect.people == 0:
        return name, "nobody is left out."
    return name, f"{counted(effect.people, 'person', verb)} {outcome}."


def describe_scores(summary: ScoreSummary) -> list[str]:
    predicted = (
        f"predicted {summary.predicted:,} as {'a link' if summary.predicted == 1 else 'links'}"
    )
    text = f"Scored {counted(summary.pairs, 'pair')} with {summary.predictor}, and {predicted}."
    if summary.fairness != "off" and (loss := summary.accuracy_loss) is not None:
        amount = f"{of_100(loss, form_of([loss]))} of every 100" if loss > 0 else "none of the"
        text += f" Fairness ({summary.fairness}) costs {amount} expected hits."
    return [text, *map(_scored, summary.attributes), *summary.notes]


def _scored(figures: PairFigures) -> str:
    if figures.q_pred is None or figures.q_ref is None:
        return f"By {figures.name}: Too little evidence to measure segregation."
    sentences = [f"By {figures.name}:"]
    if (found := figures.cross_predicted) is not None:
        others = {"with fairness off": figures.cross_plain} if figures.cross_plain != found else {}
        sentences.append(crossing("predicted links", found, others, numeric=figures.numeric))
    if figures.cross_today is not None:
        sentences.append(crossing("links today", figures.cross_today, {}, numeric=figures.numeric))
    modred = f", so suggested modred is about {number(figures.modred, '.2f')}"
    sentences.append(
        f"{symbol(numeric=figures.numeric)} is {number(figures.q_pred)} with the predicted links "
        f"and about {number(figures.q_ref)} with the true ones"
        f"{modred * (figures.modred is not None)}."
    )
    if figures.bound:
        sentences.append(verdict.STOPS[figures.bound])
        sentences.append(f"Lambda is {number(figures.strength, '.3g')} (bound: {figures.bound}).")
    return " ".join(sentences)
