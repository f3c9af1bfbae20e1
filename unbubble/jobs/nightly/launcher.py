"""A scheduled run's own process: how it is started, limited and ended."""

import faulthandler
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum
from pathlib import Path
from threading import Event

from unbubble.runtime.progress import log
from unbubble.settings.config import Job

# With a second more for the leases, this fits in the 10 s that `docker stop` allows.
GRACE_SECONDS = 7


class Ending(IntEnum):
    """The exit codes by which a scheduled run says that a retry is of no use."""

    PUBLISHED = 0
    REFUSED = 3
    BUSY = 4


@dataclass(frozen=True)
class Launcher:
    config: Path
    json_logs: bool = False

    def run(self, name: str, job: Job, due: datetime, stopping: Event) -> int:
        """Run a job until it ends, its time is up or `stopping` is set; return the exit code."""
        deadline = time.monotonic() + job.time_limit_minutes * 60
        process = self._start(name, due)
        while process.poll() is None and not stopping.wait(0.1):
            if time.monotonic() > deadline:
                text = "Job %s reached its time limit. To allow more, raise `time_limit_minutes`."
                log.error(text, name, extra={"job": name})
                break
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(GRACE_SECONDS)
        process.kill()
        return process.wait()

    def _start(self, name: str, due: datetime) -> subprocess.Popen[bytes]:
        # -P keeps files in the working folder from shadowing modules.
        program = [sys.executable, "-P", "-m", "unbubble"]
        logs = f"--log-format={'json' if self.json_logs else 'plain'}"
        options = [f"--config={self.config}", f"--due={due.isoformat()}"]
        return subprocess.Popen(
            [*program, logs, "run", *options, "--", name],
            stdin=subprocess.DEVNULL,
            # The closing words would break a stream of JSON, which has their figures anyway.
            stdout=subprocess.DEVNULL if self.json_logs else None,
        )


def enforce_time_limit(job: Job) -> None:
    """End this process soon after the job's time limit, even if its scheduler is gone by then."""
    seconds = min(job.time_limit_minutes * 60, 1e9) + 2 * GRACE_SECONDS
    faulthandler.dump_traceback_later(seconds, exit=True)
