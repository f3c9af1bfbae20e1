"""The query pack: statements for users, which run as they are on the usual names.

They are written for (:Person {id, gender}), KNOWS and BLOCKED. `fitted` swaps in a job's own names,
and relies on these habits in the files:

    (a:Person)                  anyone in the job, so its filter applies
    (a:Person {id: $id})        one person
    -[link:KNOWS]-(b)           a link of a's own, which points onward in a directed job
    -[:KNOWS]-                  a link either way. Both kinds must pass the job's `where`
    -[raw:KNOWS]-               a relationship of a link's type, either way, whatever its `where`
    /* linked */, /* counted */ that `raw` passes its `where`; that besides, m is in the job
    /* allowed */ ... /* end */ `rule.allowed` for a and b, spelt out for the usual names
    /* nameable */ ... /* end */ `rule.nameable` for m, likewise
    /* together */, /* partition */ `rule.together` for a and b, and `rule.partition` for a
    a.id, a.gender              people have one-letter names; the attribute may be computed
"""

import re
from dataclasses import dataclass
from importlib.resources import files
from itertools import count

from unbubble.cypher import any_of, quoted, rule
from unbubble.cypher.expressions import passes, relationship, value
from unbubble.errors import UnbubbleError, near_match
from unbubble.settings.config import Job

_COMMENT = re.compile(r"^ *//.*\n", re.MULTILINE)
_NAME = re.compile(
    r"\((?P<anyone>[a-z]):Person\)|:Person \{id:|\[(?P<link>link|raw|):KNOWS\]-|(?<=\b[a-z])\.id\b"
    r"|\b(?P<holder>[a-z])\.gender\b|/\* (?P<rule>\w+) \*/(?s:.*?)/\* end \*/"
)


@dataclass(frozen=True)
class Query:
    name: str
    text: str

    @property
    def purpose(self) -> str:
        return self.text.partition("\n")[0].removeprefix("// ")

    @property
    def body(self) -> str:
        return _COMMENT.sub("", self.text)

    @property
    def parameters(self) -> list[str]:
        return list(dict.fromkeys(re.findall(r"\$(\w+)", self.body)))

    @property
    def is_about_groups(self) -> bool:
        return ".gender" in self.body

    @property
    def writes(self) -> bool:
        return re.search(r"\b(CREATE|MERGE)\b", self.body) is not None

    def fitted(self, job: Job, attribute: str) -> str:
        """Return the statement for a job. One pass, so that no name is taken for another."""
        label, key, hops = quoted(job.label), quoted(job.key), count(1)
        linked = passes(job, job.relationships, "raw") or "true"
        names = {
            "[raw:KNOWS]-": f"[raw:{any_of(job.relationships)}]-",
            "linked": linked,
            "counted": f"{linked} AND {rule.member(job, 'm')}",
            ":Person {id:": f":{label} {{{key}:",
            ".id": f".{key}",
            "allowed": rule.allowed(job, "a", "b"),
            "nameable": rule.nameable(job, "m", "a", "b"),
            "together": rule.together(job, "a", "b"),
            "partition": rule.partition(job, "a"),
        }

        def swap(found: re.Match[str]) -> str:
            if person := found["anyone"]:
                where = f" WHERE {rule.passes_filter(job, person)}" if job.filter else ""
                return f"({person}:{label}{where})"
            if person := found["holder"]:
                text = value(job, attribute, person)
                # An expression may make something even of an OPTIONAL MATCH that found no one.
                guarded = f"CASE WHEN {person} IS NOT NULL THEN {text} END"
                return guarded if attribute in job.computed else text
            if (link := found["link"]) in ("link", ""):
                arrow = "->" if link and job.directed else "-"
                if not link and passes(job, job.relationships, ""):
                    link = f"hop{next(hops)}"
                return relationship(job, job.relationships, link) + arrow
            return names[found["rule"] or found[0]]

        return _NAME.sub(swap, self.body)


def queries() -> dict[str, Query]:
    found = (
        Query(file.name.removesuffix(".cypher"), file.read_text("utf-8"))
        for file in (files("unbubble.cypher") / "queries").iterdir()
        if file.name.endswith(".cypher")
    )
    return {query.name: query for query in sorted(found, key=lambda query: query.name)}


def find_query(name: str) -> Query:
    known = queries()
    if name not in known:
        raise UnbubbleError(f"There is no query {name!r}. {near_match(name, known)}")
    return known[name]
