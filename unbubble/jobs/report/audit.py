"""An audit in plain words and small tables."""

from collections.abc import Iterator

from unbubble.jobs.report.wording import (
    NEAR_ZERO,
    NO_RATIO,
    SMALL_SETS,
    Block,
    Table,
    cell,
    number,
    symbol_of,
)
from unbubble.jobs.results.audit import (
    AttributeAudit,
    Audit,
    Effect,
    Matrix,
    Parity,
    SuggestionCounts,
)
from unbubble.jobs.statistics.small_counts import FEWEST_PAIRS

_MOST_READINGS, _MOST_NAMED_COLUMNS, _MOST_KINDS = 6, 4, 12


def describe_audit(audit: Audit) -> Iterator[Block]:
    kind = "directed links" if audit.directed else "links"
    yield f"{audit.people:,} people and {audit.links:,} {kind}."
    if audit.suggestions:
        yield _counts(audit.suggestions)
    for attribute in audit.attributes:
        yield from _today(attribute, audit.people)
        if audit.suggestions and attribute.suggestions:
            judged = audit.suggestions.formed is not None
            yield from _effect(attribute, attribute.suggestions, judged)
    yield (
        f"{SMALL_SETS} A dash stands for a figure that is not defined, or that rests on under "
        f"{FEWEST_PAIRS} pairs."
    )


def _counts(counts: SuggestionCounts) -> str:
    text = f"{counts.audited:,} suggestions."
    if counts.left_out:
        text += f" Left out: {counts.left_out:,} repeats, self-pairs and pairs already linked."
    if counts.forbidden is not None:
        text += f" The rules forbid {counts.forbidden:,} of them."
    if counts.formed is not None:
        text += (
            f" Of the {counts.formed:,} links that formed later, {counts.accepted:,} had been "
            f"suggested. Recall is {counts.recall.text('.1%')}."
        )
    return text


def _today(attribute: AttributeAudit, people: int) -> Iterator[Block]:
    chances, groups = attribute.homophily, attribute.groups
    declined = f", and {attribute.declined:,} declined to" if attribute.declined else ""
    measure = "Assortativity r" if attribute.numeric else "Modularity Q"
    yield (
        f"By {attribute.name}: {attribute.declared:,} people ({attribute.declared / people:.0%}) "
        f"declared a value{declined}. {measure} is {number(attribute.modularity)}"
        f"{_lean(attribute)}."
    )
    unit = "quartile" if attribute.numeric else "group"
    yield Table(
        ["Chance of a link", "Any pair", f"Same {unit}", f"Different {unit}s"],
        [["", *(cell(p, ".4g") for p in (chances.link, chances.same, chances.cross))]],
    )
    if groups:
        yield Table(
            ["Group", "People", "Share", "Homophily", "Monophily"],
            [
                [
                    group.name,
                    f"{group.people:,}",
                    cell(group.share, ".1%"),
                    cell(group.homophily, ".1%"),
                    cell(group.monophily, ".4f"),
                ]
                for group in groups
            ],
        )
    for group in sorted(groups, key=lambda group: -group.people)[:_MOST_READINGS]:
        yield f"Group {group.name}: {group.reading}"
    yield from _matrix("Links, % of each row", attribute.cells, attribute.mixing)


def _lean(attribute: AttributeAudit) -> str:
    if (q := attribute.modularity) is None:
        return ""
    if abs(q) < NEAR_ZERO or not attribute.differs_from_chance:
        return ": overall, links mix about as chance would"
    return f": links join alike people {'more' if q > 0 else 'less'} often than chance (0) would"


def _effect(attribute: AttributeAudit, effect: Effect, judged: bool) -> Iterator[Block]:
    symbol = symbol_of(attribute)
    text = (
        f"If every suggestion were taken, {symbol} would go from {number(effect.q_before)} to "
        f"{number(effect.q_after)}"
    )
    if effect.modred is not None:
        text += f": suggested modred is {effect.modred:z.2f}, where above 0 means less segregated"
    yield f"{text}. Among the suggested pairs alone, {symbol} is {number(effect.q_suggested)}."
    if judged:
        text = f"Among the suggestions that became links, {symbol} is {number(effect.q_accepted)}."
        if effect.accepted_modred.value is not None:
            text += (
                f" Accepted modred is {effect.accepted_modred.text()}; 0 means as segregated as "
                "before, 1 as mixed as chance."
            )
        yield text
    else:
        yield "Lists can look mixed while the accepted links are not. --formed measures those."
    if not attribute.differs_from_chance:
        yield NO_RATIO.format(symbol)
    elif effect.q_before is not None and abs(effect.q_before) < NEAR_ZERO:
        yield f"Both modreds divide by a {symbol} near zero here, so go by the values of {symbol}."
    width = 4 if judged else 3
    yield Table(
        ["Group", "People", "Lists a member is in", "Recall"][:width],
        [
            [g.name, f"{g.people:,}", g.exposure.text(".1f"), g.recall.text(".1%")][:width]
            for g in effect.groups
        ],
    )
    yield from _matrix("Suggestions, % of each row", attribute.cells, effect.mixing)
    yield from _parity(effect.mixed_pairs, effect.subgroup_pairs, judged)


def _parity(mixed: Parity, subgroups: Parity, judged: bool) -> Iterator[Table]:
    kinds = mixed.kinds + (subgroups.kinds if len(subgroups.kinds) <= _MOST_KINDS else [])
    rates = {"suggested": "Share suggested"}
    criteria = {"demographic_parity": "Demographic parity"}
    if judged:
        rates |= {"true_positive": "Of those that formed", "false_positive": "Of the rest"}
        criteria |= {"equal_opportunity": "Equal opportunity", "equalized_odds": "Equalised odds"}
    yield Table(
        ["Unlinked pairs", *rates.values()],
        [[kind.name, *(cell(getattr(kind, rate), ".3g") for rate in rates)] for kind in kinds],
    )
    yield Table(
        ["Lowest rate over highest (1 is parity)", "Same or different", "Pairs of groups"],
        [
            [title, *(cell(getattr(level, name).ratio, ".2f") for level in (mixed, subgroups))]
            for name, title in criteria.items()
        ],
    )


def _matrix(title: str, names: list[str], matrix: Matrix) -> Iterator[Table]:
    columns = names
    if len(names) > _MOST_NAMED_COLUMNS:
        columns = [f"#{at}" for at in range(1, len(names) + 1)]
        names = [f"{column} {name}" for column, name in zip(columns, names, strict=True)]
    if names:
        rows = [[cell(share, ".0%").removesuffix("%") for share in row] for row in matrix]
        yield Table([title, *columns], [[n, *row] for n, row in zip(names, rows, strict=True)])
