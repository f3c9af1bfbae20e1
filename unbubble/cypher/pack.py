"""The query pack: statements for users, which run as they are on the usual names.

They are written for (:Person {id, gender}), KNOWS and BLOCKED. `fitted` swaps in a job's own names,
and relies on these habits in the files:

    (a:Person)                  anyone in the job, so its filter applies
    (a:Person {id: $id})        one person
    -[link:KNOWS]-(b)           a link of a's own, which points onward in a directed job
    -[:KNOWS]-                  a link either way
    /* allowed */ ... /* end */ `rule.allowed` for a and b, spelt out for the usual names
    /* nameable */ ... /* end */ `rule.nameable` for m, likewise
    a.id, a.gender              people have one-letter names
"""

import re
from dataclasses import dataclass
from importlib.resources import files

from unbubble.cypher import any_of, quoted, rule
from unbubble.errors import UnbubbleError, near_match
from unbubble.settings.config import Job

_COMMENT = re.compile(r"^ *//.*\n", re.MULTILINE)
_NAME = re.compile(
    r"\((?P<anyone>[a-z]):Person\)|:Person \{id:|\[link:KNOWS\]-|:KNOWS\b"
    r"|(?<=\b[a-z])\.(?:id|gender)\b|/\* (?P<rule>\w+) \*/(?s:.*?)/\* end \*/"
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
        label, links = quoted(job.label), any_of(job.relationships)
        names = {
            ":Person {id:": f":{label} {{{quoted(job.key)}:",
            "[link:KNOWS]-": f"[link:{links}]{'->' if job.directed else '-'}",
            ":KNOWS": f":{links}",
            "allowed": rule.allowed(job, "a", "b"),
            "nameable": rule.nameable(job, "m", "a", "b"),
            ".id": f".{quoted(job.key)}",
            ".gender": f".{quoted(attribute)}",
        }

        def swap(found: re.Match[str]) -> str:
            if not (person := found["anyone"]):
                return names[found["rule"] or found[0]]
            where = f" WHERE {rule.passes_filter(job, person)}" if job.filter else ""
            return f"({person}:{label}{where})"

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
