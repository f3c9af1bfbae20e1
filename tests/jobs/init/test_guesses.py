"""What `init` makes of the names and forms that applications use, tried on a real database."""

from collections import defaultdict
from datetime import date, timedelta

import pytest

import unbubble
from tests.conftest import on_one_server
from tests.support.schemes import NOW, SCHEMES, load
from unbubble.cypher import quoted
from unbubble.jobs.init import sampling
from unbubble.settings.config import load_config

SIZE = 200


def drafted(neo, **given):
    return unbubble.init(neo.folder / "config.toml", driver=neo.driver, force=True, **given)


def values(neo, job, name, otherwise=None):
    """Return what a name of the config stands for, in the order of people's keys."""
    value = job.computed.get(name, f"p.{quoted(name)}") if name else "$otherwise"
    text = f"MATCH (p:{quoted(job.label)}) RETURN {value} ORDER BY p.{quoted(job.key)}"
    return [row[0] for row in neo.query(text, otherwise=otherwise)]


def passing(neo, job, name):
    return [value is True for value in values(neo, job, name, otherwise=True)]


def parts(*columns):
    found = defaultdict(set)
    for person, row in enumerate(zip(*columns, strict=True)):
        found[row].add(person)
    return sorted(map(sorted, found.values()))


@on_one_server
@pytest.mark.parametrize("name", SCHEMES)
def test_the_rules_are_exactly_the_application_s(neo, name):
    scheme = SCHEMES[name]
    people, pending = load(neo, scheme, 400)
    draft = drafted(neo)
    job = load_config(neo.folder / "config.toml").jobs["friends"]
    assert job == draft.job.changed({"schedule": job.schedule})
    assert (job.label, job.key, job.relationships) == (scheme.label, scheme.key, [scheme.link])
    assert (sorted(job.exclude), job.time) == (sorted(scheme.barriers), scheme.time)
    assert f'# signals = ["{scheme.message}"]' in draft.text
    assert parts(*(values(neo, job, name) for name in job.within)) == parts(
        [p.tenant for p in people], [p.minor for p in people]
    )
    assert passing(neo, job, job.recipients) == [not p.closed for p in people]
    assert passing(neo, job, job.suggestable) == [
        not (p.closed or p.opted_out or p.gone) for p in people
    ]
    failing = neo.query(
        f"MATCH (a)-[r:{quoted(scheme.link)}]->(b) "
        f"WHERE NOT coalesce({job.where[scheme.link]}, false) RETURN a[$key], b[$key]",
        key=scheme.key,
    )
    assert sorted(map(list, failing)) == sorted(pending)
    said = "\n".join(draft.guesses)
    assert f"Minors: {sum(p.minor is True for p in people)} people" in said
    assert f"in no list: {sum(p.opted_out is True for p in people)} people" in said
    assert f"Others join {len({p for pair in pending for p in pair})} people" in said


@pytest.fixture
def ring(neo):
    """People who know the four nearest on either side. Each call gives them new properties."""
    neo.query("CREATE CONSTRAINT IF NOT EXISTS FOR (p:Person) REQUIRE p.id IS UNIQUE")
    neo.query("UNWIND range(0, $size - 1) AS id CREATE (:Person {id: id})", size=SIZE)
    neo.query(
        "MATCH (a:Person) UNWIND [2, 4, 6, 8] AS step "
        "MATCH (b:Person {id: (a.id + step) % $size}) CREATE (a)-[:KNOWS]->(b)",
        size=SIZE,
    )

    def store(name, value):
        rows = [{"id": id, name: value(id)} for id in range(SIZE)]
        neo.query("UNWIND $rows AS row MATCH (p:Person {id: row.id}) SET p = row", rows=rows)
        return drafted(neo)

    return store


def marked(id):
    return id % 10 in (0, 1)


def mistaken(neo, ring, cases, is_right):
    """Store each case's first value on the marked people, and its second on the others."""
    return [
        case
        for case in cases
        if (draft := ring(case[0], lambda id, case=case: case[2 - marked(id)])).undecided
        or not is_right(draft.job)
    ]


@on_one_server
def test_flags_of_either_polarity_hide_people(neo, ring):
    cases = [
        ("discoverable", False, None),
        ("is_searchable", 0, 1),
        ("showInPeopleYouMayKnow", "no", "yes"),
        ("pymk_opt_out", True, None),
        ("optedOut", 1, 0),
        ("ExcludeFromRecommendations", "TRUE", None),
        ("suggestions_disabled", True, False),
        ("suggestionsEnabled", False, True),
        ("isPrivate", True, False),
        ("unlisted_at", NOW, None),
        ("daysSinceLogin", 366, 365),
        ("ghostModeOn", True, False),
        ("privacy", "friends_only", "public"),
        ("opt_outs", ["email", "suggestions"], ["email"]),
    ]
    expected = [not marked(id) for id in range(SIZE)]
    assert not mistaken(
        neo,
        ring,
        cases,
        lambda job: not job.recipients and passing(neo, job, job.suggestable) == expected,
    )


@on_one_server
def test_closed_accounts_are_in_no_list_and_have_none(neo, ring):
    cases = [
        ("enabled", False, True),
        ("is_deleted", 1, None),
        ("deactivatedOn", date(2020, 1, 1), None),
        ("deleted_at", 1_700_000_000, 0),
        ("suspendedUntil", NOW + timedelta(9), NOW - timedelta(9)),
        ("erased", NOW, NOW.replace(year=1970)),
        ("removedAt", "2020-01-01T00:00:00Z", "0001-01-01T00:00:00Z"),
        ("ban_reason", "abuse", None),
        ("accountLocked", "Y", "N"),
        ("status", "S", "A"),
        ("status", "closed", None),
        ("user_status", "limbo", "active"),
        ("roles", ["user", "banned"], ["user"]),
    ]
    expected = [not marked(id) for id in range(SIZE)]
    assert not mistaken(
        neo,
        ring,
        cases,
        lambda job: all(
            passing(neo, job, n) == expected for n in (job.suggestable, job.recipients)
        ),
    )


@on_one_server
def test_minors_are_found_in_any_form(neo, ring):
    young, old = NOW - timedelta(18 * 365), NOW - timedelta(18 * 365 + 9)
    cases = [
        ("born", young, old),
        ("birth_date", young.strftime("%Y/%m/%d"), old.isoformat()),
        ("birthday", young.date(), str(old.date())),
        ("dobMillis", int(young.timestamp() * 1000), -400_000_000_000),
        ("dob", int(young.timestamp()), int(old.timestamp() * 1000)),
        ("birthdate", f"24.12.{NOW.year - 15}", "24.12.1980"),
        ("yob", str(NOW.year - 15), "1980"),
        ("yearOfBirth", NOW.year - 18, NOW.year - 19),
        ("userAge", 17, 18),
        ("age_group", "13-17", "65+"),
        ("isMinor", True, None),
        ("is_adult", None, 1),
        ("over18", False, True),
        ("accountType", "teen", "standard"),
    ]
    expected = parts([marked(id) for id in range(SIZE)])
    assert not mistaken(
        neo,
        ring,
        cases,
        lambda job: parts(*(values(neo, job, name) for name in job.within)) == expected,
    )


@on_one_server
def test_what_only_sounds_like_a_rule_is_left_alone(neo, ring):
    cases = [
        ("hideBirthday", True, False),
        ("marketing_opt_out", True, False),
        ("twoFactorEnabled", True, False),
        ("relationshipStatus", "married", "single"),
        ("subscription_status", "cancelled", "active"),
        ("status", "offline", "online"),
        ("state", "NY", "CA"),
        ("gender", "hidden", "female"),
        ("schoolType", "private", "public"),
        ("minor", "physics", "history"),
        ("has_children", True, False),
        ("birthPlace", "Oslo", "Lima"),
        ("accountAge", 3, 20),
        ("createdAt", date(2005, 1, 1), date(2010, 1, 1)),
        ("company", "a", "b"),
    ]
    assert not mistaken(neo, ring, cases, lambda job: not (job.within or job.suggestable))


@on_one_server
@pytest.mark.parametrize(
    ("name", "value", "question"),
    [
        ("language", lambda id: ["fr", "nl"][id % 2], "Is 'language' a tenant"),
        ("circle", lambda id: id % 2 if id else 1, "Is 'circle' a tenant"),
        ("status", lambda id: id % 3, "What do the values of 'status' mean"),
        ("privacyLevel", lambda id: int(marked(id)), "values of 'privacyLevel' mean"),
        ("shareProfile", marked, "Is 'shareProfile' a choice to stay unseen"),
        ("school", lambda id: id % 2 if id else 1, "Is 'school' a tenant"),
        ("lastSeen", lambda id: date(2015, 1, 1), "hardly anyone was seen"),
        ("ageBand", lambda id: id % 5, "'ageBand' seems to show ages"),
        ("blockedUserIds", lambda id: [id // 2], "seems to hold blocks"),
        ("settings", lambda id: '{"discoverable": false}', "holds JSON"),
    ],
)
def test_what_cannot_be_decided_stops_the_job_until_it_is_settled(neo, ring, name, value, question):
    draft = ring(name, value)
    (asked,) = draft.undecided
    assert question in asked
    assert not (draft.job.within or draft.job.suggestable)
    config = neo.folder / "config.toml"
    for command in (unbubble.check, unbubble.run):
        with pytest.raises(unbubble.UnbubbleError, match=question):
            command(config, driver=neo.driver)
    config.write_text("".join(line for line in draft.text.splitlines(True) if question not in line))
    assert unbubble.check(config, driver=neo.driver).jobs["friends"].people == SIZE


@on_one_server
@pytest.mark.parametrize(
    ("change", "links", "exclude"),
    [
        ("CREATE (a)-[:MESSAGED]->(b), (b)-[:MESSAGED]->(a)", ["KNOWS"], []),
        ("CREATE (a)-[:CLOSE_FRIEND]->(b)", ["CLOSE_FRIEND", "KNOWS"], []),
        (
            "CREATE (a)-[:WANTS_TO_CONNECT]->(b), (a)-[:REPORTS_TO]->(b)",
            ["KNOWS"],
            ["WANTS_TO_CONNECT"],
        ),
        ("CREATE (a)-[:FRIEND_REQUEST {status: 'accepted'}]->(b) DELETE r", ["FRIEND_REQUEST"], []),
        ("CREATE (a)-[:X]->(b), (a)-[:Y]->(b), (a)-[:Y]->(b) DELETE r", ["X"], []),
    ],
)
def test_the_links_are_told_from_what_outnumbers_them(neo, ring, change, links, exclude):
    neo.query(f"MATCH (a)-[r:KNOWS]->(b) {change}")
    job = drafted(neo).job
    assert (sorted(job.relationships), job.exclude) == (links, exclude)


@on_one_server
def test_what_is_said_by_other_nodes(neo, ring):
    neo.query(
        "MATCH (p:Person) MERGE (w:Workspace {id: p.id % 2}) MERGE (t:Team {id: p.id % 6}) "
        "MERGE (t)-[:OF]->(w) "
        "MERGE (s:Status {id: sign(p.id), name: ['banned', 'active'][sign(p.id)]}) "
        "CREATE (p)-[:IN]->(t), (p)-[:HAS]->(s), (p)-[:WROTE]->(:Post {deleted: true})"
    )
    neo.query("MATCH (p:Person {id: 1}) CREATE (p)<-[:AGAINST]-(:Suspension)")
    draft = drafted(neo)
    assert values(neo, draft.job, *draft.job.within) == [id % 2 for id in range(SIZE)]
    assert passing(neo, draft.job, draft.job.recipients) == [id > 1 for id in range(SIZE)]
    assert not draft.undecided
    neo.query("MATCH (a {id: 7}), (b:Person {id: 9}) CREATE (a)-[:MADE]->(:Block)-[:AT]->(b)")
    (question,) = drafted(neo).undecided
    assert "'Block' seems to hold blocks" in question


@on_one_server
def test_a_stray_link_does_not_undo_a_tenant(neo, ring):
    neo.query("MATCH (a:Person {id: 0}), (b:Person {id: 1}) CREATE (a)-[:KNOWS]->(b)")
    assert ring("companyId", lambda id: id % 2).job.within == ["companyId"]


@on_one_server
def test_a_few_minors_are_not_counted_aloud(ring):
    said = "\n".join(ring("age", lambda id: 15 if id < 7 else 30).guesses)
    assert "Minors: fewer than 10 people" in said
    assert "7" not in said


def test_what_the_sample_misses_is_still_found(neo, ring, monkeypatch):
    monkeypatch.setattr(sampling, "PEOPLE", 40)
    ring("status", lambda id: "active")
    neo.query("MATCH (p:Person) SET p.tenant = p.id / 199, p.age = 30")
    neo.query("MATCH (:Person {tenant: 1})-[r]-() DELETE r")
    changes = ["p:Banned", "p.status = 'gone'", "p.hidden = true", "p.age = 12"]
    for id, change in enumerate(changes, 195):
        neo.query(f"MATCH (p:Person {{id: {id}}}) SET {change}")
    job = drafted(neo).job
    assert passing(neo, job, job.suggestable) == [id not in (195, 196, 197) for id in range(SIZE)]
    assert parts(*(values(neo, job, name) for name in job.within))[1:] == [[198], [199]]


def test_odd_names_and_values_stay_text(neo, ring):
    odd = " ` ' \" {{label}} $ // /* ) } # 々"
    good = f"active{odd}\\u0060\n"
    job = ring(f"status{odd}", lambda id: "banned" if marked(id) else good).job
    assert passing(neo, job, job.recipients) == [not marked(id) for id in range(SIZE)]
    neo.query(
        f"MATCH (p:Person) MERGE (t:{quoted('Tenant' + odd)} {{{quoted('id' + odd)}: p.id % 2}}) "
        f"CREATE (p)-[:{quoted('IN' + odd)}]->(t)"
    )
    neo.query(
        f"MATCH (a)-[r:KNOWS]->(b) CREATE (a)-[:{quoted('FRIEND' + odd)} {{status: $good}}]->(b) "
        "DELETE r",
        good=good,
    )
    draft = drafted(neo)
    job = load_config(neo.folder / "config.toml").jobs["friends"]
    assert (job.computed, job.where) == (draft.job.computed, draft.job.where)
    assert values(neo, job, *job.within) == [id % 2 for id in range(SIZE)]
    assert (
        unbubble.check(neo.folder / "config.toml", driver=neo.driver).jobs["friends"].links == 800
    )
