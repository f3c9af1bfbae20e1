"""What is made from the one declaration of each setting."""

import re
import runpy
from pathlib import Path

import pytest
from typer.main import get_command

from unbubble.cli import app
from unbubble.settings.declared import TASKS, Suggesting
from unbubble.settings.kinds import settings_of

RENDER = runpy.run_path(str(Path(__file__).parents[2] / "scripts/render_settings.py"))
REMEDY = "Run python scripts/render_settings.py"
FILES = "--nodes --edges --protected --numeric --declined --directed"
MODEL = (
    f"{FILES} --properties --property --weight --time --infer --infer-option --target-modred "
    "--max-accuracy-loss --seed"
)
METHOD = "--predictor --predictor-option --fairness --fairness-option"
LISTS = "--public --top-k --max-exposure --exclude"
RELEASED = {
    "suggest": f"{MODEL} {METHOD} {LISTS} --dask --out --store-inferred --json",
    "score": f"{MODEL} {METHOD} --pairs --train --out --store-inferred --json",
    "report": f"{MODEL} {METHOD} {LISTS} --dask --config --out",
    "audit": f"{FILES} --config --suggestions --formed --json",
    "infer": "--config --nodes --edges --numeric --declined --properties --property "
    "--infer-option --seed --out --attribute --method",
    "evaluate": f"{MODEL} {LISTS} --config --protocol --predictor --fairness --method --share "
    "--repeats --plot --out --json",
    "simulate": f"{MODEL} {METHOD} {LISTS} --config --rounds --acceptance --acceptance-rate "
    "--cross-acceptance --plot --out --json",
    "init": "--config --uri --user --database --label --protected --force",
    "query": "--config --id --other --limit --hours --attribute --print --json",
}


def test_the_typed_keywords_are_current():
    assert RENDER["KEYWORDS"].read_text("utf-8") == RENDER["keywords"](), REMEDY


def test_the_manual_has_every_table_and_is_current():
    page = RENDER["PAGE"].read_text("utf-8")
    assert sorted(re.findall(r"<!-- table: (\w+) -->", page)) == sorted(RENDER["tables"]())
    assert page == RENDER["page"](), REMEDY


def test_every_setting_serves_a_task():
    assert {setting.about.topic for setting in settings_of(Suggesting)} == set(TASKS["suggest"])


@pytest.mark.parametrize("command", RELEASED)
def test_released_flags_stay(command):
    flags = [flag for option in get_command(app).commands[command].params for flag in option.opts]
    assert set(RELEASED[command].split()) <= set(flags)
    assert len(flags) == len(set(flags))
