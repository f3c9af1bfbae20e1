"""An audit in plain words and small tables."""

from collections.abc import Iterator

from unbubble.jobs.report.words import (
    NEAR_ZERO,
    NO_RATIO,
    SMALL_SETS,
    Block,
    Table,
    cell,
    counted,
    crossing,
    interval,
    members,
    number,
    share,
    symbol,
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
_NO_GROUPS = "Too little evidence: there are too few people to compare groups."


def describe_audit(audit: Audit) -> Iterator[Block]:
    kind = "directed link" if audit.directed else "link"
    yield f"{counted(audit.people, 'person')} and {counted(audit.links, kind)}."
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
    text = f"{counted(counts.audited, 'suggestion')}."
    if counts.left_out:
        text += f" Left out as repeats, self-pairs or pairs already linked: {counts.left_out:,}."
    if counts.forbidden is not None:
        text += f" The rules forbid {counts.forbidden:,} of them."
    if counts.formed is not None:
        text += (
            f" Of the {counted(counts.formed, 'link')} that formed later, {counts.accepted:,} had "
            f"been suggested. Recall is {interval(counts.recall, '.1%')}."
        )
    return text


def _today(attribute: AttributeAudit, people: int) -> Iterator[Block]:
    chances, groups = attribute.homophily, attribute.groups
    declined = f", and {attribute.declined:,} declined to" if attribute.declined else ""
    measure = "Assortativity r" if attribute.numeric else "Modularity Q"
    plainly = "Too little evidence: too few links join people who declared a value."
    if (found := attribute.cross_share) is not None:
        by_chance = {"by chance": attribute.cross_by_chance}
        plainly = crossing("links", found, by_chance, numeric=attribute.numeric)
    yield (
        f"By {attribute.name}: {plainly} {measure} is {number(attribute.modularity)}"
        f"{_lean(attribute)}. {counted(attribute.declared, 'person')} "
        f"({share(attribute.declared / people)}) declared a value{declined}."
    )
    unit = "quartile" if attribute.numeric else "group"
    yield Table(
        ["Chance of a link", "Any pair", f"Same {unit}", f"Different {unit}s"],
        [["", *(cell(p, ".4g") for p in (chances.link, chances.same, chances.cross))]],
    )
    if groups:
        yield Table(
            [attribute.name, "People", "Share", "Homophily", "Monophily"],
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
        reading = group.reading[0].lower() + group.reading[1:]
        yield f"For {members(attribute.name, group.name)}: {reading}"
    if len(attribute.cells) < 2:
        yield _NO_GROUPS
    yield from _matrix("Links, % of each row", attribute.cells, attribute.mixing)


def _lean(attribute: AttributeAudit) -> str:
    if (q := attribute.modularity) is None:
        return ""
    if abs(q) < NEAR_ZERO or not attribute.differs_from_chance:
        return ": overall, links mix about as chance would"
    return f": links join alike people {'more' if q > 0 else 'less'} often than chance (0) would"


def _effect(attribute: AttributeAudit, effect: Effect, judged: bool) -> Iterator[Block]:
    q = symbol(numeric=attribute.numeric)
    shares = {"suggested pairs": effect.cross_suggested, "accepted ones": effect.cross_accepted}
    if plainly := [
        crossing(links, found, {}, numeric=attribute.numeric)
        for links, found in shares.items()
        if found is not None
    ]:
        yield " ".join(plainly)
    text = (
        f"If every suggestion were taken, {q} would go from {number(effect.q_before)} to "
        f"{number(effect.q_after)}"
    )
    if effect.modred is not None:
        text += f": suggested modred is {effect.modred:z.2f}, where above 0 means less segregated"
    yield f"{text}. Among the suggested pairs alone, {q} is {number(effect.q_suggested)}."
    if judged:
        text = f"Among the suggestions that became links, {q} is {number(effect.q_accepted)}."
        if effect.q_accepted is None:
            text = "Too little evidence: too few suggestions became links to measure them."
        if effect.accepted_modred.value is not None:
            text += (
                f" Accepted modred is {interval(effect.accepted_modred)}; 0 means as segregated as "
                "before, 1 as mixed as chance."
            )
        yield text
    else:
        yield "Lists can look mixed while the accepted links are not. --formed measures those."
    if not attribute.differs_from_chance:
        yield NO_RATIO.format(q)
    elif effect.q_before is not None and abs(effect.q_before) < NEAR_ZERO:
        yield f"Both modreds divide by a {q} near zero here, so go by the values of {q}."
    width = 4 if judged else 3
    if len(effect.groups) > 1:
        rows = [
            [g.name, f"{g.people:,}", interval(g.exposure, ".1f"), interval(g.recall, ".1%", "-")]
            for g in effect.groups
        ]
        head = [attribute.name, "People", "Lists a member is in", "Recall"]
        yield Table(head[:width], [row[:width] for row in rows])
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
    if len(names) > 1:
        rows = [[share(part).removesuffix("%") for part in row] for row in matrix]
        yield Table([title, *columns], [[n, *row] for n, row in zip(names, rows, strict=True)])
