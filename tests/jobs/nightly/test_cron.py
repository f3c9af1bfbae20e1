"""Cron lines mean what they mean in cron, and a run is owed once."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.neo import JOB
from unbubble import UnbubbleError
from unbubble.connector.neo4j.runs import JobState
from unbubble.jobs.nightly.cron import Cron
from unbubble.jobs.nightly.scheduler import CronTrigger
from unbubble.jobs.nightly.status import owed_since
from unbubble.settings.config import Job


def cron(line, zone="UTC"):
    return Cron.of("friends", Job(**JOB, schedule=line, timezone=zone))


def utc(text):
    return text and datetime.fromisoformat(f"2026-{text}").replace(tzinfo=UTC)


@pytest.mark.parametrize(
    ("line", "zone", "start", "expected"),
    [
        # 1 May 2026 is a Friday.
        ("0 2 * * 1-5", "UTC", "05-01 00:00", ["05-01 02:00", "05-04 02:00"]),
        ("0 2 * * 0", "UTC", "05-01 00:00", ["05-03 02:00", "05-10 02:00"]),
        ("0 2 * * 7", "UTC", "05-01 00:00", ["05-03 02:00", "05-10 02:00"]),
        ("0 2 5 * SUN", "UTC", "05-01 00:00", ["05-03 02:00", "05-05 02:00", "05-10 02:00"]),
        ("@daily", "UTC", "05-01 00:00", ["05-02 00:00", "05-03 00:00"]),
        ("@weekly", "Asia/Tokyo", "05-01 00:00", ["05-02 15:00", "05-09 15:00"]),
        # 02:30 does not exist on 29 March, and comes twice on 25 October.
        ("30 2 * * *", "Europe/Berlin", "03-28 12:00", ["03-29 01:00", "03-30 00:30"]),
        ("@daily", "Europe/Berlin", "03-28 12:00", ["03-28 23:00", "03-29 22:00", "03-30 22:00"]),
        ("30 2 * * *", "Europe/Berlin", "10-24 12:00", ["10-25 00:30", "10-26 01:30"]),
        ("30 2 * * *", "Europe/Berlin", "10-25 01:10", ["10-26 01:30"]),
        ("@hourly", "Europe/Berlin", "10-24 23:30", ["10-25 00:00", "10-25 01:00", "10-25 02:00"]),
    ],
)
def test_due_times(line, zone, start, expected):
    trigger, previous = CronTrigger(cron(line, zone)), None
    for moment in expected:
        previous = trigger.get_next_fire_time(previous, utc(start))
        assert previous == utc(moment)


@pytest.mark.parametrize(
    ("line", "zone", "words"),
    [
        ("0 25 * * *", "UTC", "schedule.*Bad hour"),
        ("0 0 2 * * *", "UTC", "five fields"),
        ("@reboot", "UTC", "five fields"),
        ("", "UTC", "five fields"),
        ("0 0 30 2 *", "UTC", "day-of-month"),
        ("0 0 */15 2 1#2", "UTC", "never comes"),
        ("@daily", "Europe/Berlim", "Did you mean 'Europe/Berlin'"),
        ("@daily", "Europe", "not a time zone"),
        (None, "../x", "not a time zone"),
    ],
)
def test_bad_lines_and_zones_are_refused(line, zone, words):
    with pytest.raises(UnbubbleError, match=words):
        cron(line, zone)


@pytest.mark.parametrize(
    ("line", "published", "requested", "settled", "owed"),
    [
        ("0 2 * * *", None, None, None, "05-10 12:00"),
        (None, None, None, None, None),
        ("0 2 * * *", "05-10 02:00", None, None, None),
        ("0 2 * * *", "05-10 01:59", None, None, "05-10 02:00"),
        ("0 2 * * *", "05-01 02:00", None, "05-10 02:05", None),
        (None, "05-10 02:00", "05-10 11:00", None, "05-10 11:00"),
        (None, "05-10 11:30", "05-10 11:00", None, None),
    ],
)
def test_what_is_owed(line, published, requested, settled, owed):
    state = JobState(utc("05-10 12:00"), utc(published), utc(requested), utc(settled), None, False)
    assert owed_since(state, cron(line)) == utc(owed)


def test_a_year_of_looking_every_half_hour_runs_once_a_day():
    schedule, last, runs = cron("30 2 * * *", "Europe/Berlin"), utc("01-01 00:00"), 0
    for now in [last + timedelta(minutes=30 * step) for step in range(365 * 48)]:
        if owed_since(JobState(now, last, None, None, None, False), schedule):
            last, runs = now, runs + 1
    assert runs == 365
