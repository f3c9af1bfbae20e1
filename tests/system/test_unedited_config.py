"""From a database modelled as applications are to lists, with the config of `init` unedited."""

import re

import pytest

import unbubble
from tests.conftest import on_one_server
from tests.support import datasets
from tests.support.schemes import SCHEMES, forbidden, load
from unbubble.cypher.pack import find_query
from unbubble.settings.config import load_config

pytestmark = on_one_server


def init_check_and_run(neo, quick=True):
    init = neo.command("init", "--uri", neo.server.uri)
    config = neo.folder / "config.toml"
    if quick:
        # The default predictor takes longer, and no rule depends on it.
        config.write_text(config.read_text() + 'predictor = "resource-allocation"\n')
    for command in (init, neo.command("check"), neo.command("run")):
        assert command.wait() == 0, command.err
    return config, init.out


def test_two_small_tenants(neo):
    script = (datasets.folder("../cases") / "app.cypher").read_text()
    neo.query("CREATE CONSTRAINT IF NOT EXISTS FOR (p:Person) REQUIRE p.uuid IS UNIQUE")
    neo.query(script.split(";\n", 1)[1])
    config, said = init_check_and_run(neo, quick=False)
    text = config.read_text()
    assert '# signals = ["MESSAGED"]' in text
    assert '# memberships = ["LIVES_IN", "MEMBER_OF"]' in text
    assert "# computed.country = " in text
    assert "opted out, so in no list: 2 people" in said

    def ask(name, **parameters):
        return unbubble.query(config, name, driver=neo.driver, **parameters)

    friends = [(0, 1), (0, 2), (0, 4), (0, 5), (0, 9), (1, 3), (2, 3), (3, 6), (6, 7), (9, 10)]
    apart = [{*pair} for pair in [*friends, (10, 11), (0, 7), (0, 3)]]
    stored = neo.lists(key="uuid")
    for tenant in ("north", "south"):
        for a in range(12):
            allowed = {
                f"{tenant}-{b}"
                for b in set(range(12)) - {a, 2, 4, 5}
                if a != 4 and (a >= 9) == (b >= 9) and {a, b} not in apart
            }
            assert {row["target"] for row in stored.get(f"{tenant}-{a}", [])} == allowed
            assert {row["id"] for row in ask("suggestions", id=f"{tenant}-{a}")} == allowed
        for a, b in ((0, 6), (6, 0)):
            (why,) = ask("why", id=f"{tenant}-{a}", other=f"{tenant}-{b}")
            assert (why["mutual"], why["through"]) == (0, [])

    config.write_text(re.sub("# (?=signals|memberships|computed|properties)", "", text))
    assert load_config(config).jobs["friends"].properties == ["languages"]
    assert neo.command("check").wait() == 0


@pytest.mark.parametrize("name", ["snake_case and integers", "nodes and labels"])
def test_other_names_for_the_same_things(neo, name, size=2000):
    scheme = SCHEMES[name]
    people, pending = load(neo, scheme, size)
    config, _ = init_check_and_run(neo)
    lists = neo.lists(key=scheme.key)
    pairs = [[a, row["target"]] for a, rows in lists.items() for row in rows]
    assert forbidden(neo, scheme, people, pending, pairs) == {}
    assert len(pairs) > 0.97 * 10 * sum(not person.closed for person in people)

    job = load_config(config).jobs["friends"]
    text = find_query("suggestions").fitted(job, "gender")
    asked = range(0, size, size // 100)
    shown = [[a, row["id"]] for a in asked for row in neo.query(text, job="friends", id=a)]
    assert shown == [pair for a in asked for pair in pairs if pair[0] == a]

    # The judge finds every kind among pairs that no rule has seen.
    near = [[a, b] for a in range(300) for b in range(a + 1, a + 20)]
    assert len(forbidden(neo, scheme, people, pending, near)) == 8
