"""Check a job's relationship types against those that join people in its database."""

import re
from difflib import get_close_matches

from unbubble.connector.neo4j.catalog import OUR_TYPES, leads_to_things, types_between, words_of
from unbubble.connector.neo4j.database import Database
from unbubble.connector.neo4j.preflight.privileges import hidden_types
from unbubble.cypher import rule, statement
from unbubble.cypher.expressions import passes
from unbubble.errors import UnbubbleError, near_match
from unbubble.settings.config import Job

_HARMLESS = re.compile(
    r"(follow|subscrib|friend|know|lik|lov|messag|chat|email|call|view|visit|invit|work|manag"
    r"|mention|tag{1,2}|repl|comment|endors|recommend|refer{1,2}|mentor|connect|contact|colleag"
    r"|meet|met|marr)(e|s|es|ed|y|ies|ied|ue|er|ing|ship|ion|ation)?s?"
)
_CONFIRM = "If the name is right, add it to the job's `not_yet_used`."
_FILLERS = {"is", "has", "of", "to", "with", "for", "by", "on", "sent", "user", "profile"}


def check_types(database: Database, job: Job, types: list[str]) -> list[str]:
    """Refuse a type that is hidden or may be misnamed, and warn of one that is merely unused."""
    listed = [*job.relationships, *job.exclude, *job.signals]
    hidden = hidden_types(database, [*job.relationships, *job.exclude, *OUR_TYPES])
    if hidden:
        raise UnbubbleError(
            f"User {database.connection.user!r} may not see every {hidden[0]!r} relationship, so "
            f"pairs that it rules out could be suggested. Grant MATCH {{*}} on it to the user's "
            "role, and revoke any DENY."
        )
    used = types_between(database, job.label, [name for name in listed if name in types])
    absent = [name for name in listed if name not in (*used, *OUR_TYPES, *job.not_yet_used)]
    linked = not used.keys().isdisjoint(job.relationships)
    if linked and not absent:
        return []
    unlisted = types_between(database, job.label, [name for name in types if name not in listed])
    if not linked:
        raise UnbubbleError(
            f"{_unused(job, job.relationships[0])}, so there are no links to read. Correct "
            f"`relationships` or `label`. {near_match(job.relationships[0], unlisted)}"
        )
    for name in absent:
        meant = [other for other in unlisted if may_mean(name, other, barrier=name in job.exclude)]
        if meant:
            raise UnbubbleError(
                f"{_unused(job, name)}, but another type does. {near_match(name, meant)} {_CONFIRM}"
            )
        if hidden is None and name in job.exclude:
            raise UnbubbleError(
                f"{_unused(job, name)}, and Neo4j will not say whether user "
                f"{database.connection.user!r} may see it. Check the user's role. {_CONFIRM}"
            )
    return [f"{_unused(job, name)} yet. Check its spelling." for name in absent]


def may_mean(unused: str, other: str, *, barrier: bool) -> bool:
    """Tell whether a listed type that is not in use may be a wrong name for one that is."""
    alike = bool(get_close_matches(unused.casefold(), [other.casefold()], 1, 0.8))
    if not barrier:
        return alike
    # A block may go by any word, in any language, so only what is known to be harmless passes.
    if not (stems := _harmless_stems(other)):
        return True
    negated = any(word.startswith(("un", "dis")) for word in words_of(unused))
    return stems == _harmless_stems(unused) or (alike and not negated)


def _harmless_stems(name: str) -> set[str]:
    """Return the stems of a name whose every word is harmless, and otherwise none."""
    found = [_HARMLESS.fullmatch(word) for word in words_of(name) if word not in _FILLERS]
    return {match[1] for match in found if match} if all(found) else set()


def check_memberships(database: Database, job: Job, types: list[str]) -> list[str]:
    """Refuse a type that may be misnamed or misplaced, and warn of one that is merely unused."""
    warnings = []
    for name in job.memberships:
        if name in job.not_yet_used or leads_to_things(database, job.label, name):
            continue
        cause = f"No relationship of the type {name!r} joins a {job.label} to another kind of node"
        if types_between(database, job.label, [name]):
            raise UnbubbleError(f"{cause}. It joins people, so list it under `signals`.")
        alike = [other for other in types if other != name and may_mean(name, other, barrier=False)]
        if meant := [other for other in alike if leads_to_things(database, job.label, other)]:
            raise UnbubbleError(f"{cause}. {near_match(name, meant)} {_CONFIRM}")
        warnings.append(f"{cause} yet. Check its spelling.")
    return warnings


def require_links(database: Database, job: Job) -> None:
    people = f"{rule.member(job, 'a')} AND {rule.member(job, 'b')}"
    if job.filter and not database.value(statement("catalog/any_link", job, condition=people)):
        raise UnbubbleError("No link joins two people who pass `filter`. Loosen it.")
    if test := passes(job, job.relationships, "link"):
        text = statement("catalog/any_link", job, condition=f"{people} AND {test}")
        if not database.value(text):
            raise UnbubbleError("No link passes its condition. Check the values in `where`.")


def _unused(job: Job, name: str) -> str:
    return f"No relationship of the type {name!r} joins two {job.label} nodes"
