"""A script that clears away a local server whose owner died, even by `kill -9`.

The owner writes each Java process's id to standard input, and 0 once that process has ended.
The input closes when the owner does.
"""

import os
import shutil
import signal
import sys
import time
from contextlib import suppress

if __name__ == "__main__":
    *_, last = 0, *map(int, sys.stdin)
    if last:
        with suppress(OSError):
            os.kill(last, getattr(signal, "SIGKILL", signal.SIGTERM))
        time.sleep(0.5)  # A dying process may still be writing.
    shutil.rmtree(sys.argv[1], ignore_errors=True)
