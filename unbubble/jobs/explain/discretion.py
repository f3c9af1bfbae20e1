"""What an explanation leaves unsaid, so that no protected value follows from it.

It never has a pair's modred or fair score, nor a signal. Scores and ranks before fairness hint at
groups, so it has them only where a run would store them.
"""

import re

from unbubble.cypher.variables import names_in
from unbubble.settings import Settings


def shows_scores(settings: Settings) -> bool:
    return settings.store_sensitive and not settings.secret


def telling_rules(settings: Settings) -> list[str]:
    """Name the properties in the rules that draw on a protected attribute which is not public.

    Whether a pair passes such a rule says something of their values. So does any other answer
    that only a pair which passes it could get, and all those answers are withheld together.
    """
    computed = getattr(settings, "computed", {})
    private = [_sources(x, computed) for x in settings.protected if x not in settings.public]

    def tells(name: str) -> bool:
        properties, types = _sources(name, computed)
        return any(own & properties or (path and path <= types) for own, path in private)

    flags = filter(None, (settings.recipients, settings.suggestable))
    names = dict.fromkeys([*getattr(settings, "filter", ()), *flags, *settings.within])
    return list(filter(tells, names))


def _sources(name: str, computed: dict[str, str]) -> tuple[set[str], set[str]]:
    """Return the person's own properties that a value is made of, and the types that it follows."""
    expression = computed.get(name, "")
    own = re.findall(r"\bp\s*(?:\.\s*(?:`([^`]+)`|(\w+))|\[\s*['\"]([^'\"]+))", expression)
    types = {one.text for one in names_in(expression) if one.kind == "type"}
    return {name, *map("".join, own)}, types
