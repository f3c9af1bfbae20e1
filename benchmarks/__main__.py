"""Time Unbubble and its peers side by side. Run it on an idle machine, with UNBUBBLE_DATA set.

python -m benchmarks                 all but the two slowest suites
python -m benchmarks scoring files   some suites
python -m benchmarks --all
"""

import argparse
import os
from importlib import import_module

from benchmarks.harness import Row, print_markdown

QUICK = ("scoring", "files", "database", "runs", "rules", "embeddings", "smoothing", "scaling")
QUICK += ("compiling", "hubs", "timed")
SLOW = ("refresh", "million", "ten_million")


def cells(row: Row) -> list[str]:
    ours, peer = row.ours_seconds, row.peer_seconds
    compared = [f"{peer:.3g}", f"{peer / ours:.2f}x"] if peer else ["", ""]
    return [row.work, row.peer, f"{ours:.3g}", *compared, row.target, row.note]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("suites", nargs="*", help=", ".join(QUICK + SLOW))
    parser.add_argument("--all", action="store_true")
    given = parser.parse_args()
    if "UNBUBBLE_DATA" not in os.environ or not set(given.suites) <= {*QUICK, *SLOW}:
        parser.error(f"set UNBUBBLE_DATA (docs/research/data.md) and choose from {QUICK + SLOW}")
    print_markdown([["Work", "Peer", "Ours, s", "Peer, s", "Ratio", "Target", "Note"]], end="")
    for suite in given.suites or QUICK + SLOW * given.all:
        for row in import_module(f"benchmarks.speed.{suite}").measure():
            print("|", " | ".join(cells(row)), "|", flush=True)


main()
