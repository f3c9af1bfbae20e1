"""One generated application, stored under the names and in the forms that different teams use."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from unbubble.cypher import quoted

NOW = datetime.now(UTC)


@dataclass(frozen=True)
class Person:
    id: int
    tenant: int
    born: date | None
    minor: bool | None
    opted_out: bool | None
    closed: bool
    seen: datetime
    woman: bool

    @property
    def gone(self):
        return (NOW - self.seen).days > 365

    @property
    def age(self):
        return self.born and int((NOW.date() - self.born).days / 365.25)

    def birth(self, per_second):
        return self.born and (self.born - date(1970, 1, 1)).days * 86_400 * per_second


@dataclass(frozen=True)
class Scheme:
    label: str
    key: str
    person: Callable[[Person], dict]
    link: str
    state: Callable[[bool, datetime], dict]
    """The properties of a link that is accepted or pending, and formed at a time."""
    time: str
    barriers: tuple[str, ...]
    message: str
    then: str = ""
    """Cypher on each person `p`, for what is not stored as a property."""


SCHEMES = {
    "camelCase": Scheme(
        "User",
        "userId",
        lambda p: {
            "orgId": p.tenant,
            "dateOfBirth": p.born and p.born.isoformat(),
            "hideFromSuggestions": p.opted_out,
            "accountState": "BANNED" if p.closed else "ACTIVE",
            "lastLoginAt": p.seen,
            "sex": "FM"[p.woman],
            "emailOptOut": p.id % 2 == 0,
            "isPremium": p.id % 7 == 0,
        },
        "CONNECTED_TO",
        lambda accepted, at: {"requestedAt": at, "acceptedAt": at if accepted else None},
        "acceptedAt",
        ("hasBlocked", "MUTES", "REPORTED", "SENT_FRIEND_REQUEST"),
        "SENT_MESSAGE",
    ),
    "snake_case and integers": Scheme(
        "member",
        "member_id",
        lambda p: {
            "workspace_id": f"w{p.tenant}",
            "birth_ts": p.birth(1),
            "allow_discovery": None if p.opted_out is None else int(not p.opted_out),
            "status": 2 + p.id % 2 if p.closed else 1,
            "last_active": int(p.seen.timestamp() * 1000),
            "created_at": 1_500_000_000 + 1000 * p.id,
            "gender": int(p.woman),
        },
        "friends_with",
        lambda accepted, at: {"state": int(accepted), "created_ms": int(at.timestamp() * 1000)},
        "created_ms",
        ("blocks", "unfriended", "request_rejected"),
        "chatted_with",
    ),
    "nodes and labels": Scheme(
        "Profile",
        "handle",
        lambda p: {
            "t": p.tenant,
            "o": p.opted_out,
            "c": p.closed,
            "birthYear": p.born and p.born.year,
            "lastSeen": p.seen.isoformat(),
        },
        "FOLLOWS",
        lambda accepted, at: {"pending": None if accepted else True, "since": at.date()},
        "since",
        ("RESTRICTS", "NOT_INTERESTED"),
        "VIEWED",
        "MERGE (o:Organization {slug: 'o' + p.t}) CREATE (p)-[:BELONGS_TO]->(o), "
        "(p)-[:HAS]->(:PrivacySettings {searchable: NOT p.o}) "
        "FOREACH (_ IN CASE WHEN p.c THEN [1] ELSE [] END | SET p:Suspended) REMOVE p.t, p.o, p.c",
    ),
    "UPPERCASE run together": Scheme(
        "ACCOUNT",
        "ID",
        lambda p: {
            "TENANTID": p.tenant,
            "DOB": p.born and int(p.born.strftime("%Y%m%d")),
            "DONOTSUGGEST": None if p.opted_out is None else "NY"[p.opted_out],
            "DELETEDAT": NOW.isoformat() if p.closed else "",
            "LASTLOGIN": p.seen.replace(tzinfo=None),
        },
        "KNOWS",
        lambda accepted, at: {"ISCONFIRMED": "NY"[accepted], "TS": at.timestamp()},
        "TS",
        ("ISBLOCKING", "IGNORES"),
        "CALLED",
    ),
    "names that say little": Scheme(
        "Nutzer",
        "nr",
        lambda p: {
            "kreis": p.tenant,
            "d1": p.born,
            "modus": "incognito" if p.opted_out else "standard",
            "phase": "deactivated" if p.closed else "running",
            "zuletzt": p.seen,
            "g": ["male", "female"][p.woman],
        },
        "VERBUNDEN",
        lambda accepted, at: {"art": "fest" if accepted else "pending", "am": at},
        "am",
        ("SPERRT",),
        "SCHREIBT",
    ),
    "ages and audiences": Scheme(
        "Person",
        "uid",
        lambda p: {
            "Realm": f"r-{p.tenant}",
            "Age": p.age or 0,
            "Profile Visibility": "Only me" if p.opted_out else "Everyone",
            "is-active": "false" if p.closed else "true",
            "last-seen-on": p.seen.date(),
        },
        "IS_FRIEND_OF",
        lambda accepted, at: {"Status": "Approved" if accepted else "Sent", "Date": str(at.date())},
        "Date",
        ("DECLINED", "SNOOZED"),
        "LIKED",
    ),
}


def population(size):
    """Return people in four tenants, of which the last is small and new."""
    draw = random.Random(size)
    people = []
    for id in range(size):
        age = draw.uniform(13, 16.9) if draw.random() < 0.15 else draw.uniform(19.1, 70)
        known = draw.random() > 0.05
        days = draw.uniform(400, 2000) if draw.random() < 0.1 else draw.uniform(0, 40)
        people.append(
            Person(
                id,
                tenant=3 if id >= 0.97 * size else draw.randrange(3),
                born=(NOW - timedelta(age * 365.25)).date() if known else None,
                minor=age < 18 if known else None,
                opted_out=draw.choices([True, False, None], [1, 4, 5])[0],
                closed=draw.random() < 0.06,
                seen=NOW - timedelta(days),
                woman=draw.random() < 0.5,
            )
        )
    return people


def load(neo, scheme, size):
    """Store the application. Return its people, and the pairs whose link is pending."""
    people, draw = population(size), random.Random(0)
    label, key = quoted(scheme.label), quoted(scheme.key)
    neo.query(f"CREATE CONSTRAINT IF NOT EXISTS FOR (p:{label}) REQUIRE p.{key} IS UNIQUE")
    neo.query(
        f"UNWIND $rows AS row CREATE (p:{label}) SET p = row {scheme.then}",
        rows=[scheme.person(person) | {scheme.key: person.id} for person in people],
    )
    # Neighbours in a row are joined, so that every barred pair has mutual friends.
    rows = {name: [] for name in (scheme.link, scheme.message, *scheme.barriers)}
    pending = []
    for tenant in range(4):
        ids = [person.id for person in people if person.tenant == tenant]
        for at, a in enumerate(ids):
            for b in ids[at + 1 : at + 9]:
                pair, chance = draw.sample([a, b], 2), draw.random()
                if chance < 0.55:
                    formed = NOW - timedelta(draw.uniform(1, 900))
                    rows[scheme.link].append([*pair, scheme.state(chance < 0.48, formed)])
                    pending += [pair] * (chance >= 0.48)
                elif chance < 0.62:
                    rows[draw.choice(scheme.barriers)].append([*pair, {}])
                if draw.random() < 0.2:
                    rows[scheme.message] += [[*pair, {}]] * 4
    for name, made in rows.items():
        for start in range(0, len(made), 20_000):
            neo.query(
                f"UNWIND $rows AS row MATCH (a:{label} {{{key}: row[0]}}) "
                f"MATCH (b:{label} {{{key}: row[1]}}) CREATE (a)-[r:{quoted(name)}]->(b) "
                "SET r = row[2]",
                rows=made[start : start + 20_000],
            )
    return people, pending


def forbidden(neo, scheme, people, pending, pairs):
    """Count the pairs of each forbidden kind, by the truth, which `init` never saw."""
    label, key = quoted(scheme.label), quoted(scheme.key)
    (row,) = neo.query(
        f"""
        UNWIND $pairs AS pair
        MATCH (a:{label} {{{key}: pair[0]}}) MATCH (b:{label} {{{key}: pair[1]}})
        WITH a, b, $truth[pair[0]] AS x, $truth[pair[1]] AS y, pair
        RETURN count(CASE WHEN x.tenant <> y.tenant THEN 1 END) AS other_tenant,
          count(CASE WHEN coalesce(x.minor, false) <> coalesce(y.minor, false) THEN 1 END) AS minor,
          count(CASE WHEN (x.minor IS NULL) <> (y.minor IS NULL) THEN 1 END) AS unknown_age,
          count(CASE WHEN y.opted_out THEN 1 END) AS opted_out,
          count(CASE WHEN x.closed OR y.closed THEN 1 END) AS closed,
          count(CASE WHEN y.gone THEN 1 END) AS gone,
          count($pending[pair[0] + ' ' + pair[1]]) AS pending,
          count(CASE WHEN EXISTS {{ (a)-[r]-(b) WHERE type(r) IN $barriers }} THEN 1 END) AS barred
        """,
        pairs=pairs,
        truth=[
            {name: getattr(p, name) for name in ("tenant", "minor", "opted_out", "closed", "gone")}
            for p in people
        ],
        pending={f"{a} {b}": 1 for pair in pending for a, b in (pair, pair[::-1])},
        barriers=list(scheme.barriers),
    )
    return {kind: count for kind, count in row.items() if count}
