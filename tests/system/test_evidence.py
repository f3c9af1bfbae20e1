"""What memberships add on a real graph, by the benchmark's own judge."""

import pytest

from tests.support import datasets
from tests.support.benchmarking import benchmark

pytestmark = pytest.mark.slow


def test_artists_find_friends_on_lastfm():
    datasets.folder("lastfm-hetrec")
    rows = benchmark("evidence", "newcomers", "memberships", "--seeds", 2).strip().splitlines()[2:]
    for_newcomers, for_everyone = (float(row.split("|")[-2]) for row in rows)
    assert for_newcomers >= 3
    assert for_everyone >= 1.08
