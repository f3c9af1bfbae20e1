"""Recognise the types between people: links, what rules a pair out, and mere signals."""

from dataclasses import dataclass

import numpy as np

from unbubble.errors import UnbubbleError
from unbubble.jobs.init import conditions
from unbubble.jobs.init import names as n
from unbubble.jobs.init.guesses import Column, Finding, Question, Rule
from unbubble.jobs.init.sampling import Attachment, Links
from unbubble.jobs.init.times import Times

# From the likeliest to be the network to the least.
_FRIENDS, _FOLLOWS, _UNKNOWN, _REQUESTS, _SIGNALS, _BARRIERS = range(6)
_REPEATED, _NEGLIGIBLE = 0.1, 0.1
_FAILING = (n.BARRIER | n.WAITING | n.CLOSED | n.SHUT | n.ENDED) - {"close", "muted", "was", "flag"}
_PASSING = n.ACCEPTED | n.OPEN
_STAGE = {"stage", "phase"}
_REMEDY = "Say under `where` which make a link, such as"


@dataclass(frozen=True)
class Roles:
    links: list[Links]
    directed: bool
    exclude: list[str]
    unknown: list[str]
    """Those of `exclude` that are there only because they might be blocks."""
    signals: list[str]


def roles(types: list[Links]) -> Roles:
    kinds = {links.type: _kind(links) for links in types}
    if not (usable := [links for links in types if kinds[links.type] != _BARRIERS]):
        raise UnbubbleError(
            f"Only {', '.join(kinds)} joins people, which does not look like a network. Load the "
            "links first, or check --label."
        )
    widest = max((t.people for t in usable if kinds[t.type] <= _UNKNOWN), default=0)
    best = min(usable, key=lambda t: (t.people < _NEGLIGIBLE * widest, kinds[t.type], -t.people))
    chosen, directed = [best], bool(n.words(best.type) & n.FOLLOWING)
    if not directed:
        chosen += [t for t in usable if t is not best and kinds[t.type] == _FRIENDS]
    rest = {name: kind for name, kind in kinds.items() if name not in [t.type for t in chosen]}
    return Roles(
        chosen,
        directed,
        exclude=[name for name in rest if rest[name] not in (_FOLLOWS, _SIGNALS)],
        unknown=[name for name in rest if rest[name] == _UNKNOWN],
        signals=[name for name in rest if rest[name] in (_FOLLOWS, _SIGNALS)],
    )


def _kind(links: Links) -> int:
    words = n.words(links.type)
    if words & (n.BARRIER | n.NEGATION):
        return _BARRIERS
    if words & n.WAITING - {"sent"}:
        return _REQUESTS
    if words & n.INTERACTION:
        return _SIGNALS
    # One more word may turn the meaning round.
    if words <= n.FRIENDSHIP | n.FOLLOWING | n.FILLER | {"with", "are", "close", "best", "mutual"}:
        if words & n.FOLLOWING:
            return _FOLLOWS
        if words & n.FRIENDSHIP:
            return _FRIENDS
    return _SIGNALS if links.repeats > _REPEATED else _UNKNOWN


def standing(links: Links) -> list[Finding | None]:
    """Recognise each status, flag or time on a link that says whether it stands."""
    requested = any(c.words & n.WAITING and Times.of(c) for c in links.columns)
    return [_condition(column, requested=requested) for column in links.columns]


def _condition(column: Column, *, requested: bool) -> Finding | None:
    """`requested` says that links have a time at which they were asked for."""
    words = column.words
    rest = words - n.FILLER - n.NEGATION - n.STATUS - n.FRIENDSHIP - n.FOLLOWING
    rest -= {"request", "relationship", "rel"}
    fails, passes = bool(rest) and rest <= _FAILING, bool(rest) and rest <= _PASSING - {"mutual"}
    if conditions.is_flag(column) and (fails or passes):
        wanted = passes != bool(words & n.NEGATION)
        # Where only the passing value is ever stored, a link without it has not passed.
        only = wanted and all(map(conditions.truth, column.counts))
        return Rule(column, conditions.flag_is(column, wanted, missing=not only))
    answered = requested and bool(words & (n.FRIENDSHIP | {"since", "responded", "answered"}))
    if (fails or passes or answered) and Times.of(column):
        if rest & n.WAITING or rest & n.OPEN - n.ACCEPTED:
            return None
        unset = conditions.is_unset(column)
        return Rule(column, unset if fails else f"NOT ({unset})")
    if not column.has_few_values:
        return None
    named = bool(words & (n.STATUS | _STAGE)) and rest <= _PASSING | n.WAITING | _STAGE
    failing = conditions.by_meaning(column, _stands)[False]
    if named or (failing and not words & {"source", "origin", "via", "channel", "method", "how"}):
        return conditions.status(column, _stands, _REMEDY, named=named)
    return None


def _stands(words: frozenset[str]) -> bool | None:
    if words & (_FAILING | n.NEGATION):
        accepted = words - {"request", "invite", "invitation"}
        return bool(accepted - n.FRIENDSHIP) and accepted <= n.ACCEPTED
    return True if words & _PASSING else None


def time_of(links: Links) -> Column | None:
    """Return the property that says when a link formed."""
    found = []
    for column in links.columns:
        words, times = column.words, Times.of(column)
        if column.coverage < 0.5 or words & (n.CHANGED | n.LAST | _FAILING - n.WAITING):
            continue
        named = bool(words & (n.BEGUN | n.ACCEPTED - n.FRIENDSHIP)) or words <= n.CLOCK
        numbers = all(type(value) in (int, float) for value in column.seen)
        readable = times and "year last" not in times.forms and (times.are_dates or numbers)
        recent = times and -0.01 < np.median(times.years_ago) < 25 and "days" not in times.forms
        if words & {"by", "id", "count"} or len(set(map(str, column.seen))) < 2:
            continue
        if (readable and (named or recent)) or (numbers and words <= n.CLOCK):
            found.append((bool(words & n.ACCEPTED), named, column.coverage, column.name, column))
    return max(found, key=lambda entry: entry[:4])[-1] if found else None


def out_of_reach(columns: list[Column], attachments: list[Attachment]) -> list[Question]:
    """Ask about blocks and requests that are not relationships between the two people."""
    barring = (n.BARRIER | n.WAITING) - {"was", "sent", "flag", "flags", "pass", "ex"}
    held = [
        f"The list {column.name!r}"
        for column in columns
        if column.holds_lists
        and column.words & barring
        and column.words <= barring | n.FILLER | n.FRIENDSHIP | {"ids", "list", "uuids"}
    ]
    for label in sorted({a.label for a in attachments if n.words(a.label) & barring - n.CLOSED}):
        ways = [a for a in attachments if a.label == label and a.direct]
        if len(ways) > 1 or (any(a.shared for a in ways) and n.words(label) & {"block", "mute"}):
            held.append(f"The label {label!r}")
    return [
        Question(
            None,
            f"{what} seems to hold blocks or requests, which `exclude` cannot follow. If so, also "
            "store each as a relationship between the two people, and list its type there.",
        )
        for what in held
    ]


def memberships(attachments: list[Attachment], tenants: list[Column]) -> list[str]:
    """Return the types that lead from people to nodes which they share."""
    unfit = n.BARRIER | n.WAITING | n.PROTECTED | n.TENANT | n.STATUS
    return sorted(
        {
            a.type
            for a in attachments
            if a.direct and a.outgoing and a.shared and a.label not in [c.name for c in tenants]
            if not (n.words(a.type) | n.words(a.label)) & unfit
        }
    )
