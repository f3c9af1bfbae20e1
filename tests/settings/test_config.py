"""config.toml as people write and save it."""

from pathlib import Path

import pytest

from unbubble import UnbubbleError
from unbubble.jobs.init.rendering import Remarks, render
from unbubble.settings.config import Config, Connection, Job, load_config
from unbubble.settings.validation import validated

SHIPPED = Path(__file__).parents[2] / "config.toml"
EXAMPLE = Job(
    label="Person", key="id", relationships=["KNOWS"], exclude=["BLOCKED"], protected=["gender"]
)
TEXT = SHIPPED.read_text("utf-8")


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "config.toml").write_bytes(text.encode(encoding))
        return load_config(tmp_path / "config.toml")

    return load


def test_the_shipped_config_is_what_init_writes():
    assert render(EXAMPLE, Connection(), Remarks()) == TEXT
    assert load_config(SHIPPED).jobs == {"friends": EXAMPLE.changed({"schedule": "0 2 * * *"})}


def test_what_is_commented_out_works_and_the_defaults_are_true(load):
    notes, defaults = TEXT.split("# The rest are the defaults.")
    assert load(notes + defaults.replace("# ", "")) == load(TEXT)
    lines = [line.removeprefix("# ") if " = " in line else line for line in TEXT.splitlines()]
    job = load("\n".join(lines)).jobs["friends"]
    assert (job.infer, job.store_inferred, job.filter) == ("decoupled", False, {"active": [True]})
    assert load(TEXT).jobs["friends"].infer == "off"


def test_as_windows_saves_it(load):
    assert load(TEXT.replace("\n", "\r\n"), "utf-8-sig") == load(TEXT)
    for encoding in ("utf-16", "cp1252"):
        with pytest.raises(UnbubbleError, match="Save it as UTF-8"):
            load(f"# Café\n{TEXT}", encoding)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("# top_k = 10", "topk = 5", r"jobs.friends: unknown setting 'topk'. Did you mean 'top_k'"),
        ("# top_k = 10", "top_k = 0", "friends.top_k: .* greater than or equal to 1"),
        ("# top_k = 10", "top_k = true", "`top_k` .* give it a number"),
        ("# top_k = 10", "top_k = 1,5", "not valid TOML.*line"),
        ("# seed = 0", 'fairness = "modrad"', "Did you mean 'modred'"),
        ("# seed = 0", "target_modred = nan", "target_modred.*finite"),
        ("# seed = 0", "max_accuracy_loss = 10", "less than or equal to 1"),
        ("# seed = 0", 'numeric = ["gendr"]', "Did you mean 'gender'"),
        ("# seed = 0", 'properties = ["gender"]', "is protected"),
        ("# seed = 0", 'not_yet_used = ["BLOKED"]', "in neither.*Did you mean 'BLOCKED'"),
        ("# seed = 0", "suggest = false", "would store nothing"),
        ("# seed = 0", 'metrics_file = "m.prom"', "move it above the first table"),
        ('database = "neo4j"', "top_k = 5", r"move it under \[jobs.NAME\]"),
        ("[jobs.friends]", "[job.friends]", "Did you mean 'jobs'"),
        ("[jobs.friends]", "[jobs]", r"use \[neo4j\] or \[jobs.NAME\]"),
        ("[jobs.friends]", '[jobs."a.b"]', "holds a dot"),
        ('key = "id"', "", "friends.key: is missing"),
        ('key = "id"', 'key = "gender"', "cannot be protected"),
        ('["KNOWS"]', '["KNOWS", "SUGGESTED"]', "never read as a link"),
        ('protected = "gender"', "", 'Name one in `protected`.*or.*`fairness` to "off"'),
        ('protected = "gender"', 'fairness = "off"\ninfer = "zgl"', "inference needs a protected"),
        ("# seed = 0", 'within = "gender"', "no list can mix people by 'gender'"),
        ("# seed = 0", 'signals = "KNOWS"', "in both `relationships` and `signals`"),
        ("# seed = 0", 'signals = "SUGGESTED"', "take it out of `signals`"),
        ("# seed = 0", 'where = { KNOW = "r.ok" }', "`where` names.*Did you mean 'KNOWS'"),
        ("# seed = 0", 'where = { KNOWS = " " }', "where.KNOWS: .*at least 1"),
        ("# seed = 0", 'computed = { id = "p.x" }', "cannot be computed"),
        ("# seed = 0", 'properties = "g"\ncomputed.g = "toLower(p.gender)"', "'g' would give"),
        ("# seed = 0", 'properties = "sex"\ncomputed.gender = "p.sex"', "'sex' would give"),
        (
            "# seed = 0",
            'memberships = "IS"\ncomputed.gender = "head([(p)-[:IS]->(g) | g.name])"',
            "out of `memberships`",
        ),
        ("# seed = 0", 'undecided = ["Is x a tenant?", "?"]', r"x a tenant\? Then.*1 more"),
        ('["KNOWS"]', "[]", "at least 1"),
        ("# seed = 0", "holdout = 0.6\ncontrol = 0.5", "more than everyone"),
    ],
)
def test_a_fault_gets_one_line(load, old, new, message):
    with pytest.raises(UnbubbleError, match=message) as caught:
        load(TEXT.replace(old, new))
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("name", ["a\\b", "a\\u0060", "a\nb", "a\x00", ""])
def test_names_that_cypher_could_misread_are_refused(name):
    places = [{setting: name} for setting in ("label", "key", "protected", "weight", "time")]
    places += [{setting: [name]} for setting in ("relationships", "exclude", "properties")]
    for changes in [*places, {"filter": {name: 1}}]:
        with pytest.raises(UnbubbleError, match="backslash"):
            validated(Job, EXAMPLE.model_dump() | changes)
    with pytest.raises(UnbubbleError, match="backslash"):
        validated(Config, {"jobs": {name: EXAMPLE}})


def test_similar_names_are_not_taken_for_the_protected_attribute():
    computed = {"gender": "head([(p)-[:IS_A]->(g) | g.name])", "n": "p.genders_followed"}
    job = EXAMPLE.changed({"computed": computed, "memberships": "IS", "properties": "n"})
    assert (job.memberships, job.properties) == (["IS"], ["n"])


def test_with_nothing_undecided_a_config_loads(load):
    assert load(TEXT.replace("# seed = 0", "undecided = []")) == load(TEXT)


def test_time_off_names_no_property():
    assert EXAMPLE.changed({"time": "off"}).time is None


def test_a_config_without_jobs_loads_but_cannot_run(load):
    config = load(TEXT.split("[jobs")[0])
    with pytest.raises(UnbubbleError, match=r"Add a \[jobs.NAME\]"):
        config.select(None)


def test_a_password_file_is_found_beside_the_config(load, tmp_path):
    config = load(TEXT.replace("# password_file", "password_file"))
    with pytest.raises(UnbubbleError, match="Cannot read the password file"):
        config.neo4j.password()
    (tmp_path / "neo4j-password.txt").write_bytes(" open sesame\r\n".encode("utf-8-sig"))
    assert config.neo4j.password() == " open sesame"
