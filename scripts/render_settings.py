"""Write the typed keywords and the manual's tables, from unbubble/settings/declared.py.

In docs/settings.md, a line `<!-- table: NAME -->` is followed by that table.
"""

import json
import re
from pathlib import Path
from typing import Literal, get_args, get_origin

from unbubble.settings import declared
from unbubble.settings.kinds import ONE_OR_MORE, REQUIRED, alternatives, settings_of

ROOT = Path(__file__).parents[1]
KEYWORDS, PAGE = ROOT / "unbubble/settings/keywords.py", ROOT / "docs/settings.md"
_HEAD = '''"""Python's keywords, made from `declared.py` by scripts/render_settings.py."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypedDict
'''
_CLASSES = {
    "Options(TypedDict": [declared.Suggesting, declared.Tabular],
    "EvaluateOptions(Options": [declared.Evaluating],
    "SimulateOptions(Options": [declared.Simulating],
    "QueryOptions(TypedDict": [declared.Querying],
    "ConnectionOptions(TypedDict": [declared.Connecting],
}


def tables():
    """Return each table of the manual as Markdown, by name."""
    job = settings_of(declared.Running)
    found = {
        "top": settings_of(declared.TopLevel),
        "neo4j": settings_of(declared.Connecting),
        "suggestions": settings_of(declared.Suggesting),
        "files": settings_of(declared.Tabular),
        **{s.about.topic: [t for t in job if t.about.topic == s.about.topic] for s in job},
    }
    head = "| Setting | Default | Meaning |\n|---|---|---|\n"
    return {name: head + "".join(map(_row, settings)) for name, settings in found.items()}


def page():
    made = tables()
    return re.sub(
        r"(<!-- table: (\w+) -->\n)\n?(?:\|.*\n)*",
        lambda found: f"{found[1]}\n{made[found[2]]}",
        PAGE.read_text("utf-8"),
    )


def keywords():
    classes = (
        f"\n\nclass {head}, total=False):\n" + "".join(map(_keyword, settings_of(*group)))
        for head, group in _CLASSES.items()
    )
    return _HEAD + "".join(classes)


def _row(setting):
    words = {id(REQUIRED): "required", id(None): "none"}
    default = words.get(id(setting.default)) or f"`{json.dumps(setting.default)}`"
    return f"| `{setting.name}` | {default} | {setting.about.help} |\n"


def _keyword(setting):
    kinds = [_type(setting.kind)]
    if ONE_OR_MORE in setting.kind.__metadata__:
        kinds.insert(0, _type(get_args(setting.kind.__origin__)[0]))
    return f"    {setting.name}: {' | '.join(kinds + ['None'] * (setting.default is None))}\n"


def _type(kind):
    def name(one):
        if get_origin(one) is Literal:
            return f"Literal{json.dumps(get_args(one))}"
        if generic := {list: "Sequence", dict: "Mapping"}.get(get_origin(one)):
            return f"{generic}[{', '.join(map(_type, get_args(one)))}]"
        return one.__name__

    return " | ".join(map(name, alternatives(kind)))


if __name__ == "__main__":
    KEYWORDS.write_text(keywords(), "utf-8")
    PAGE.write_text(page(), "utf-8")
