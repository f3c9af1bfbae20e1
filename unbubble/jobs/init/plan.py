"""Turn what was recognised into settings, and say how many people each guess affects."""

from collections.abc import Iterable
from itertools import chain, count
from typing import Any

from unbubble.connector.neo4j.preflight import refusals
from unbubble.cypher import quoted
from unbubble.cypher.text import literal
from unbubble.jobs.init import attributes, conditions, names, relationships
from unbubble.jobs.init.guesses import Column, Finding, Question, Rule
from unbubble.jobs.init.minors import MAYBE
from unbubble.jobs.init.people import People
from unbubble.jobs.init.rendering import Remarks
from unbubble.jobs.init.sampling import Sample
from unbubble.jobs.statistics.small_counts import FEWEST_PEOPLE, few, name_values


class Plan:
    def __init__(self, sample: Sample, key: str, taken: set[str]) -> None:
        self._sample, self._taken = sample, taken
        self.where: dict[str, str] = {}
        self._computed: dict[str, str] = {}
        self._within: list[str] = []
        self.settings: dict[str, Any] = {
            "label": sample.label,
            "key": key,
            "where": self.where,
            "computed": self._computed,
            "within": self._within,
        }
        self.remarks = Remarks()
        self.guesses = [f"People: {sample.total:,} {sample.label} nodes, by their {key}."]

    def ask(self, findings: Iterable[Finding | None]) -> list[Rule]:
        """Note the questions, and return the rules."""
        found = list(findings)
        self.remarks.undecided.extend(f.text for f in found if isinstance(f, Question))
        return [finding for finding in found if isinstance(finding, Rule)]

    def add_links(self, roles: relationships.Roles) -> None:
        types = [links.type for links in roles.links]
        self.settings |= {
            "relationships": types,
            "directed": roles.directed,
            "exclude": roles.exclude,
        }
        for links in roles.links:
            way = ", one way" * roles.directed
            self.guesses.append(f"Links: {links.type}{way}, of {self._having(links.type)}.")
            rules = self.ask(relationships.standing(links))
            for rule in rules:
                failing = self._having(links.type, f"NOT coalesce({rule.expression}, false)")
                text = f"{links.type} is a link only if {rule.expression}. Others join {failing}."
                self._say("where", text, rule)
            if rules:
                self.where[links.type] = " AND ".join(rule.expression for rule in rules)
        if time := relationships.time_of(roles.links[0]):
            self.settings["time"] = time.name
            self._say("time", f"{time.name} says when {time.coverage:.0%} of the links formed.")
        for name in roles.exclude:
            doubt = " Its meaning is not known, and it may be a block." * (name in roles.unknown)
            self._say("exclude", f"{name} rules pairs out, for {self._having(name)}.{doubt}")

    def add_people(self, people: People) -> None:
        tenants, minors = self.ask(people.tenants), self.ask(people.minors)
        standing, opt_outs = self.ask(people.standing), self.ask(people.opt_outs)
        last_seen = self.ask(people.last_seen)
        held_back = standing + opt_outs + last_seen
        counts = iter(
            self._sample.count(
                *chain(*([f"count(DISTINCT {r.expression})", _lacking(r)] for r in tenants)),
                *chain(*([_young(rule), _lacking(rule)] for rule in minors)),
                *(
                    f"count(CASE WHEN NOT coalesce({r.expression}, false) THEN 1 END)"
                    for r in held_back
                ),
            )
        )
        for rule in tenants:
            self._add_tenant(rule, next(counts), next(counts))
        for rule in minors:
            self._add_minors(rule, next(counts), next(counts))
        for rule in held_back:
            who = f"{_people(next(counts))}, by {rule.column.name}"
            if rule in standing:
                self._say("suggestable, recipients", f"in no list, and with none: {who}.", rule)
            else:
                why = "opted out" if rule in opt_outs else "not seen for a year"
                self._say("suggestable", f"{why}, so in no list: {who}.", rule)
        for setting, name, rules in (
            ("suggestable", "findable", held_back),
            ("recipients", "in_good_standing", standing),
        ):
            if rules:
                test = " AND ".join(rule.expression for rule in rules)
                self.settings[setting] = self._compute(name, test)
        flags = [c.name for c in people.other_columns if _may_hide(c)]
        if flags:
            self.guesses.append(f"Not used, so check that none hides people: {', '.join(flags)}.")

    def protect(self, named: str | None, groupings: list[Column]) -> None:
        own = [column for column in groupings if column.source == "property"]
        chosen = named or next((c.name for c in own if attributes.looks_protected(c)), None)
        self.remarks.other_attributes.extend(c.name for c in own if c.name != chosen)
        for column in groupings:
            is_stable = "elementId(" not in column.expression
            if (
                column.source == "node"
                and is_stable
                and column.words & (names.PROTECTED | names.TRAIT)
            ):
                name = self._unused(column.name.split()[0].lower())
                self.remarks.computed.setdefault(name, column.expression)
        if not chosen:
            self.settings["fairness"] = "off"
            self._say("fairness", "off, as no property looks protected. --protected names one.")
            return
        value = f"p.{quoted(chosen)}"
        declined = refusals(self._sample.distinct(chosen), [])
        known, *holders = self._sample.count(
            f"count({value})",
            *(f"count(CASE WHEN {value} = {literal(text)} THEN 1 END)" for text in declined),
        )
        self.settings |= {"protected": [chosen], "declined": declined}
        about = self._sample.total if few(self._sample.total - known) else known
        self._say("protected", f"{chosen}, of {'up to ' * (about != known)}{_private(about)}.")
        if declined:
            shown = name_values(dict(zip(declined, holders, strict=True)))
            self._say("declined", f"these look like a refusal: {shown}.")

    def offer(self, **offers: list[str]) -> None:
        for setting, offered in offers.items():
            if offered:
                self.remarks.offers[setting] = offered
                self._say(setting, f"{', '.join(offered)} could be evidence. Uncomment the line.")

    def _add_tenant(self, rule: Rule, tenants: int, lacking: int) -> None:
        own = rule.column.source == "property"
        self._within.append(rule.column.name if own else self._compute("tenant", rule.expression))
        rest = f" Those with none meet only each other: {_people(lacking)}." * bool(lacking)
        parted = (
            f"{_people(self._sample.total - lacking)} in {tenants:,} tenant{'s' * (tenants != 1)}"
        )
        self._say("within", f"{rule.column.name} keeps {parted} apart.{rest}")

    def _add_minors(self, rule: Rule, young: int, lacking: int) -> None:
        test = rule.expression
        text = f"{rule.column.name} keeps minors and adults apart. Minors: {_private(young)}."
        if lacking and young:
            text += f" Those of unknown age meet only each other: {_private(lacking)}."
        elif lacking:
            test = f"coalesce(toString({test}), 'false')"
            text += f" So those of unknown age count as adults: {_private(lacking)}."
        self._within.append(self._compute("minor", test))
        self._say("within", text)

    def _compute(self, name: str, expression: str) -> str:
        name = self._unused(name)
        self._computed[name] = expression
        return name

    def _unused(self, name: str) -> str:
        """A computed name must not hide a property."""
        options = chain([name], (f"{name}_{number}" for number in count(2)))
        return next(o for o in options if o not in self._taken and o not in self._computed)

    def _say(self, setting: str, text: str, rule: Rule | None = None) -> None:
        self.guesses.append(f"`{setting}`: {text} {rule.note if rule else ''}".rstrip())

    def _having(self, name: str, condition: str = "true") -> str:
        sample = self._sample
        pattern = f"(p)-[r:{quoted(name)}]-(:{quoted(sample.label)}) WHERE {condition}"
        found = sum(map(bool, sample.values(f"EXISTS {{ {pattern} }}")))
        if sample.is_everyone:
            return _people(found)
        each = sample.total / len(sample.people)
        return (
            f"about {_people(round(found * each))}"
            if found
            else f"under {_people(round(3 * each))}"
        )


def _lacking(rule: Rule) -> str:
    return f"count(p) - count({rule.expression})"


def _young(rule: Rule) -> str:
    return f"count(CASE WHEN toString({rule.expression}) IN ['true', {MAYBE}] THEN 1 END)"


def _may_hide(column: Column) -> bool:
    return (
        column.source in ("property", "label")
        and conditions.is_flag(column)
        and not column.words & (names.OTHER_SUBJECT | names.PROTECTED)
    )


def _people(number: int) -> str:
    return "1 person" if number == 1 else f"{number:,} people"


def _private(number: int) -> str:
    return f"fewer than {FEWEST_PEOPLE} people" if few(number) else _people(number)
