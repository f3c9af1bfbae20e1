"""Attributes that must not be mixed by, or taken for groups."""

from datetime import UTC, date, datetime, timedelta

import numpy as np
import pytest

from tests.support import datasets
from unbubble import UnbubbleError
from unbubble.graph.attribute import Attribute
from unbubble.graph.attribute.checks import require_usable


def born(age):
    return datetime.now(UTC) - timedelta(days=365.25 * age + 100)


FORMS = {
    "age": lambda age: age,
    "userAge": str,
    "birth_year": lambda age: born(age).year,
    "dob": lambda age: born(age).date(),
    "dateOfBirth": lambda age: born(age).isoformat(),
    "BORN": lambda age: int(born(age).timestamp()),
    "birthday": lambda age: int(born(age).timestamp() * 1000),
    "birthdate": lambda age: int(f"{born(age):%Y%m%d}"),
    "column 7": lambda age: born(age).date(),
}


def refused(name, values, numeric=False):
    attribute = Attribute.from_values(name, values, numeric=numeric)
    require_usable(attribute, mixing=False)
    try:
        require_usable(attribute, mixing=True)
    except UnbubbleError as error:
        assert "`filter`" in str(error)
        assert not any(map(str.isdigit, str(error).replace(name, "").replace("of 18", "")))
        return True
    return False


@pytest.mark.parametrize("numeric", [False, True])
@pytest.mark.parametrize("name", FORMS)
def test_minors_and_adults_are_not_mixed_by_age(name, numeric):
    for ages, expected in (([15, 30, 41], True), ([20, 30, 71], False), ([13, 14, 15], False)):
        assert refused(name, [*map(FORMS[name], ages), None], numeric) == expected


@pytest.mark.parametrize(
    "name", ["Age", "AGE_GROUP", "agegroup", "user-age", "ageInYears", "age2024", "years_old"]
)
def test_names_of_an_age(name):
    assert refused(name, [15, 30])


@pytest.mark.parametrize(
    "name",
    ["page", "language", "usage", "year", "agency", "Average", "minor", "birth_country", "osborn"],
)
def test_other_names(name):
    assert not refused(name, [15, 30, 31])
    assert not refused(name, [date.today().year - years for years in (0, 15, 30)])


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("age_group", ["13-17", "18-24"], True),
        ("age_group", ["16 to 24", "25+"], True),
        ("age_group", ["Under 18", "65 and over"], True),
        ("age_group", ["18\u201324", "30s", "65+"], False),
        ("age_group", ["under 13", "13-17"], False),
        ("age_group", ["young", "old"], True),
        ("age_group", [1, 2, 3], True),
        ("age", [5000, 9000], True),
        ("age", [0, 25, 30, 40, 999], False),
        ("birth_year", [95, 12], True),
        ("birth_year", [date.today().year - 18, 1980], True),
        ("born", ["1970s", "1980-1989"], False),
        ("born", ["Paris", "Lagos"], False),
        ("x", ["01/02/1990", "3 March 2015"], True),
        ("isMinor", [True, False], True),
        ("minor", [True, False], True),
    ],
)
def test_bands_and_what_cannot_be_told(name, values, expected):
    assert refused(name, values) == expected


def test_a_lone_adult_among_children_is_seen_although_far_from_the_rest():
    ages = [12, 13, 14] * 30
    assert refused("age", [*ages, 55], numeric=True)
    assert not refused("age", [*ages, 999], numeric=True)


@pytest.mark.parametrize("people", [60, 50_000])
@pytest.mark.parametrize("kind", ["float", "date", "epoch"])
def test_a_measurement_is_not_taken_for_groups(kind, people):
    days = np.random.default_rng(0).integers(10_000, size=people)
    forms = {"float": days / 7.3, "date": days.astype("datetime64[D]"), "epoch": days * 86_400}
    name = "dob" if kind == "epoch" else "x"
    with pytest.raises(UnbubbleError, match="`numeric`"):
        require_usable(Attribute.from_values(name, forms[kind]), mixing=False)
    require_usable(Attribute.from_values(name, forms[kind], numeric=True), mixing=False)
    require_usable(Attribute.from_values(name, forms[kind][:8]), mixing=False)


@pytest.mark.parametrize("school", ["reed98", "caltech36"])
def test_real_groups_pass_however_many(school):
    for attribute in datasets.load(school, "high_school", "dorm", "minor", "year").protected:
        require_usable(attribute, mixing=True)
