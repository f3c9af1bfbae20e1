"""Run a benchmark as its reader would."""

import subprocess
import sys
from pathlib import Path


def benchmark(name, *arguments):
    """Return what `python -m benchmarks.NAME` prints."""
    command = [sys.executable, "-m", f"benchmarks.{name}", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[2])
    assert done.returncode == 0, done.stderr
    return done.stdout
