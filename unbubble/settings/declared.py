"""Every setting, once: its name, type, default and help.

The models that check them and the flags are made from these tables. So are `keywords.py` and the
tables in docs/settings.md: run `python scripts/render_settings.py` after a change.
"""

from pathlib import Path
from typing import Annotated, Any, Literal

from unbubble.algorithms.fairness import RERANKERS
from unbubble.algorithms.inference import METHODS
from unbubble.algorithms.predictors import PREDICTORS
from unbubble.errors import UnbubbleError
from unbubble.settings import MAX_TOP_K
from unbubble.settings.kinds import (
    About,
    Count,
    Expression,
    Labels,
    Limits,
    Name,
    Names,
    Positive,
    Scalar,
    Scalars,
    Setting,
    Share,
    SomeNames,
    one_of,
    settings_of,
)

_Target = Annotated[float, Limits(ge=-10, le=10)]
_MODELS = ("reading", "fitting", "inferring", "predicting", "rules")
TASKS = {
    "suggest": (*_MODELS, "lists", "storing"),
    "explain": (*_MODELS, "lists", "storing"),
    "score": (*_MODELS, "storing"),
    "simulate": (*_MODELS, "lists"),
    "report": (*_MODELS, "lists"),
    "the ranking protocol": (*_MODELS, "lists"),
    "the replay protocol": (*_MODELS, "lists"),
    "the paper protocol": _MODELS,
    "infer": ("reading", "fitting", "inferring"),
    "the inference protocol": ("reading", "fitting"),
    "audit": ("reading", "rules"),
}
"""The topics of the settings that each task uses. The others are refused, and never ignored."""


def _choice(what: str, names: dict[str, str]) -> str:
    return f"{what}: {', '.join(f'`{name}`' for name in names)}"


def _parameters(stage: str, page: str, topic: str) -> About:
    text = f"That method's [parameters]({page}). `{{ name = 0.2 }}`, or `--{stage}-option name=0.2`"
    return About(text, topic, (f"--{stage}-option",))


class Suggesting:
    """How to make suggestions. Run records keep these in this order."""

    protected: Annotated[
        Names, About("The attributes to mix across. Optional when fairness is off", "reading")
    ] = []
    public: Annotated[
        Names,
        About(
            "Protected attributes that profiles show anyway. The others reach the re-ranker "
            "through [randomised response](privacy.md#what-a-list-gives-away)",
            "lists",
        ),
    ] = []
    numeric: Annotated[
        Names,
        About(
            "Attributes and properties that are numbers. All others are groups, integers too",
            "reading",
        ),
    ] = []
    declined: Annotated[
        Scalars,
        About(
            'Values that mean "prefer not to say". They are no group, and never inferred', "reading"
        ),
    ] = []
    properties: Annotated[
        Names,
        About(
            "Other node properties that `learned` and `auto` may use. Never a protected one",
            "fitting",
            ("--properties", "--property"),
        ),
    ] = []
    directed: Annotated[
        bool, About("Links point one way. Following back can then be suggested", "reading")
    ] = False
    weight: Annotated[
        Name | None,
        About(
            "The link property with its strength, from 0 up. Only `learned` reads it", "predicting"
        ),
    ] = None
    time: Annotated[
        Name | None,
        About(
            "The link property that says when it formed, or `off`. A number, a temporal value or "
            "ISO text. On files it is by default a `timestamp` or `time` column",
            "predicting",
        ),
    ] = None
    within: Annotated[
        Names,
        About(
            "Properties on which a pair must agree, such as a tenant. A missing value agrees only "
            "with a missing value",
            "rules",
        ),
    ] = []
    suggestable: Annotated[
        Name | None, About("A boolean that says who may appear in lists. Missing is false", "rules")
    ] = None
    recipients: Annotated[
        Name | None, About("A boolean that says who gets a list. Missing is false", "rules")
    ] = None
    top_k: Annotated[
        int,
        Limits(ge=1, le=MAX_TOP_K),
        About(f"Suggestions for each person, up to {MAX_TOP_K:,}", "lists"),
    ] = 10
    predictor: Annotated[
        str, one_of(*PREDICTORS), About(_choice("What scores pairs", PREDICTORS), "predicting")
    ] = "learned"
    predictor_options: Annotated[
        dict[str, Scalar], _parameters("predictor", "research/predictors.md", "predicting")
    ] = {}
    fairness: Annotated[
        str, one_of(*RERANKERS), About(_choice("What re-ranks them", RERANKERS), "predicting")
    ] = "modred"
    fairness_options: Annotated[
        dict[str, Scalar],
        _parameters("fairness", "research/paper.md#the-post-processors", "predicting"),
    ] = {}
    infer: Annotated[
        str,
        one_of("off", *METHODS),
        About(
            _choice("Estimate undeclared values", METHODS) + ". Read [Privacy](privacy.md) first",
            "inferring",
        ),
    ] = "off"
    infer_options: Annotated[
        dict[str, Scalar], _parameters("infer", "research/inference.md", "inferring")
    ] = {}
    target_modred: Annotated[
        _Target | dict[str, _Target],
        About(
            "The accepted modred to aim for, from -10 to 10. One for each attribute: "
            "`{ gender = 1.0, year = 0.2 }`, or `--target-modred year=0.2`",
            "predicting",
        ),
    ] = 1.0
    max_accuracy_loss: Annotated[
        Share,
        About(
            "The share of hits that the modred re-ranker may give up. No group gives up more than "
            "twice this",
            "predicting",
        ),
    ] = 0.1
    max_exposure: Annotated[
        Count | Literal["auto", "off"],
        About(
            "The most lists that one person may be in: a number, `off`, or `auto` to "
            "[choose in the rehearsal](methods.md#the-cap). Not applied with fairness off",
            "lists",
        ),
    ] = "auto"
    store_inferred: Annotated[
        bool, About("Store inferred values, and the columns that reveal them", "storing")
    ] = False
    store_sensitive: Annotated[
        bool, About("`false` leaves out all that hints at a pair's groups. No flag", "storing", ())
    ] = True
    seed: Annotated[int, Limits(ge=0, lt=2**32), About("Seeds every random choice", "fitting")] = 0
    dask: Annotated[
        str | None,
        About(
            "A Dask scheduler's address, to "
            "[score on a cluster](deployment.md#memory-threads-and-dask)",
            "lists",
        ),
    ] = None


class Tabular:
    """What comes with a graph in files or in Python. A table is a file or a data frame."""

    signals: Annotated[
        Path | Any | None,
        About(
            "A table of evidence between people, such as messages: `source,target`. It may have "
            "`type`, `weight` and the time column",
            "predicting",
        ),
    ] = None
    memberships: Annotated[
        Path | Any | None,
        About(
            "A table of what people belong to: `source,target`, where the target is any name. It "
            "may have `type`, `weight` and the time column",
            "predicting",
        ),
    ] = None
    id_column: Annotated[str | None, About("The column of keys, if not `id`", "reading")] = None
    source_column: Annotated[
        str | None, About("The column where a pair starts, if not `source`", "reading")
    ] = None
    target_column: Annotated[
        str | None, About("The column where a pair ends, if not `target`", "reading")
    ] = None


class Running:
    """What a job has besides: its subgraph, and when and how to work on it."""

    label: Annotated[Name, About("The label of people", "subgraph")]
    key: Annotated[
        Name,
        About(
            "Their unique property: strings or integers, with a range index or a uniqueness "
            "constraint",
            "subgraph",
        ),
    ]
    relationships: Annotated[
        SomeNames,
        About(
            "The types that are links. Repeats, both-way pairs and self-loops collapse", "subgraph"
        ),
    ]
    exclude: Annotated[
        Names,
        About(
            "Never suggest a pair joined by one of these types, either way. `DISMISSED` always "
            "counts",
            "subgraph",
        ),
    ] = []
    signals: Annotated[
        Names,
        About("Types between people that are evidence and no links, such as messages", "subgraph"),
    ] = []
    memberships: Annotated[
        Names, About("Types from a person to any other kind of node, such as a group", "subgraph")
    ] = []
    where: Annotated[
        dict[Name, Expression],
        About(
            "For any type above, a Cypher condition on the relationship `r`: "
            "`{ FRIEND = \"r.status = 'accepted'\" }`",
            "subgraph",
        ),
    ] = {}
    computed: Annotated[
        dict[Name, Expression],
        About(
            "Cypher expressions of the person `p`, usable by name wherever a property is: "
            '`{ minor = "p.age < 18" }`',
            "subgraph",
        ),
    ] = {}
    not_yet_used: Annotated[
        Names,
        About("Listed types whose names are right, though none joins two people yet", "subgraph"),
    ] = []
    filter: Annotated[
        dict[Name, Scalars],
        About('Only people with these values: `{ active = true, country = ["NL"] }`', "subgraph"),
    ] = {}
    suggest: Annotated[
        bool, About("`false` makes the job [inference only](privacy.md#inference)", "subgraph")
    ] = True
    refit_days: Annotated[
        Positive, About("The age at which the stored model is fitted anew", "between")
    ] = 7
    rotation: Annotated[
        bool, About("Let suggestions sink that were `seen` and not taken", "between")
    ] = True
    refresh_seconds: Annotated[
        Positive, About("The least time between two refreshes of one list", "between")
    ] = 60
    holdout: Annotated[Share, About("This share of recipients gets no list", "between")] = 0
    control: Annotated[
        Share, About("This share of recipients gets lists with fairness off", "between")
    ] = 0
    lease_seconds: Annotated[
        float,
        Limits(ge=1, le=86_400),
        About("How long a crashed run keeps the next one waiting", "unattended"),
    ] = 60
    schedule: Annotated[
        str | None, About("A [cron line](operations.md#the-schedule)", "unattended")
    ] = None
    timezone: Annotated[str, About("The zone of that line", "unattended")] = "UTC"
    time_limit_minutes: Annotated[
        Positive, About("When the scheduler stops a run", "unattended")
    ] = 360
    retries: Annotated[int, Limits(ge=0, le=20), About("Tries after a failure", "unattended")] = 2
    retry_seconds: Annotated[Positive, About("The pause before the first", "unattended")] = 60
    max_age_hours: Annotated[
        Positive | None, About("When `status` calls the lists stale", "unattended")
    ] = None
    keep_runs: Annotated[int, Limits(ge=2), About("Run records to keep", "unattended")] = 400


class Connecting:
    uri: Annotated[str, About("A Bolt address. Use `neo4j+s://` for TLS", env=("NEO4J_URI",))] = (
        "neo4j://localhost:7687"
    )
    user: Annotated[str, About("Who logs in", env=("NEO4J_USER", "NEO4J_USERNAME"))] = "neo4j"
    database: Annotated[str, About("The database's name", env=("NEO4J_DATABASE",))] = "neo4j"
    password_file: Annotated[
        Path | None,
        About(
            "A file that holds the password. Without it: `NEO4J_PASSWORD_FILE`, then "
            "`NEO4J_PASSWORD`",
            flags=(),
        ),
    ] = None


class TopLevel:
    metrics_file: Annotated[
        Path | None,
        About(
            "Where to write [Prometheus metrics](operations.md#monitoring). It goes above "
            "the first table, and must end in `.prom`"
        ),
    ] = None


class Evaluating:
    """What to compare. An empty list takes the usual methods."""

    protocol: Annotated[
        str,
        one_of("ranking", "replay", "paper", "inference"),
        About("ranking, replay, paper or inference"),
    ] = "ranking"
    predictors: Annotated[
        Labels,
        About("Such as flip:alpha=0.2; else adamic-adar and learned", flags=("--predictor",)),
    ] = []
    post_processors: Annotated[
        Labels, About("Such as greedy:share=0.1; else off, greedy, modred", flags=("--fairness",))
    ] = []
    methods: Annotated[Labels, About("Inference methods; else all", flags=("--method",))] = []
    shares: Annotated[
        list[Annotated[float, Limits(gt=0, lt=1)]],
        About("Labelled shares; else 0.1, 0.2, 0.5 and 0.9", flags=("--share",)),
    ] = []
    repeats: Annotated[int, Limits(ge=1, le=1000), About("How many splits to test on")] = 3


class Simulating:
    rounds: Annotated[int, Limits(ge=1, le=1000), About("Rounds of suggestions")] = 10
    acceptance: Annotated[str, About("mutual-friends, hidden-links or flat")] = "mutual-friends"
    acceptance_rate: Annotated[
        float, Limits(gt=0, le=1), About("The highest chance of acceptance")
    ] = 0.2
    cross_acceptance: Annotated[
        list[Share],
        Limits(min_length=1),
        About("For each scenario, what the chance is multiplied by between groups"),
    ] = [1.0, 0.5]
    fatigue: Annotated[
        float,
        Limits(ge=0, lt=1),
        About("The share of its chance that a suggestion loses each time it is ignored"),
    ] = 0.3


class Querying:
    id: Annotated[str | int | None, About("The key of a person")] = None
    other: Annotated[str | int | None, About("The key of the person suggested to them")] = None
    others: Annotated[
        list[str | int] | None, About("The keys of the people who were shown to them, as in 7,8,9")
    ] = None
    limit: Annotated[int, Limits(ge=1, lt=2**31), About("The most rows or names")] = 20
    hours: Annotated[float, Limits(ge=0), About("The age at which a list is stale")] = 30
    attribute: Annotated[str | None, About("One of several protected attributes")] = None


def used_by(task: str) -> list[Setting]:
    return [
        setting
        for setting in settings_of(Suggesting, Tabular)
        if setting.about.topic in TASKS[task]
    ]


def refuse(unused: set[str], task: str) -> None:
    if unused:
        raise UnbubbleError(f"`{min(unused)}` would have no effect on {task}. Leave it out.")
