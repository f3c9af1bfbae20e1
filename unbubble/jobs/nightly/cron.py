"""When a job is due, by the rules of Debian's cron.

APScheduler's own cron trigger counts weekdays from Monday, wants both day fields to match, and
fires twice in the hour that repeats after summer time. cronsim does none of these.
"""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from unbubble.errors import UnbubbleError, near_match
from unbubble.settings.config import Job

_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


@dataclass(frozen=True)
class Cron:
    """A cron line in a time zone. Its answers are in UTC, where times compare truly."""

    line: str
    zone: ZoneInfo

    @classmethod
    def of(cls, name: str, job: Job) -> Self | None:
        """Return the job's schedule, if it has one; refuse a bad line or zone."""
        try:
            zone = ZoneInfo(job.timezone)
        except (KeyError, ValueError, OSError):
            raise UnbubbleError(
                f"jobs.{name}.timezone: {job.timezone!r} is not a time zone. "
                + near_match(job.timezone, available_timezones())
            ) from None
        if job.schedule is None:
            return None
        cron = cls(_NICKNAMES.get(job.schedule.strip().lower(), job.schedule), zone)
        try:
            # cronsim would read a sixth field as seconds, which other tools take for years.
            if len(cron.line.split()) != 5:
                raise CronSimError("It does not have five fields")
            cron.after(datetime.now(UTC))
        except CronSimError as error:
            raise UnbubbleError(
                f"jobs.{name}.schedule: {job.schedule!r} is not a cron line. {error}. Write "
                'minute, hour, day, month and weekday, like "0 2 * * *", or "@daily".'
            ) from None
        return cron

    def after(self, moment: datetime) -> datetime:
        """Return the first due time later than `moment`."""
        # Within a repeated hour, cronsim's first answer can lie in the past.
        for due in CronSim(self.line, moment.astimezone(self.zone)):
            if due.astimezone(UTC) > moment:
                return due.astimezone(UTC)
        raise CronSimError("It names a day that never comes")
