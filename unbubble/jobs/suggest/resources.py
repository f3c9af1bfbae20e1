"""Estimate a run's time and memory from its size, and refuse one that cannot fit."""

from dataclasses import dataclass

from unbubble.errors import UnbubbleError
from unbubble.runtime.blocks import threads
from unbubble.runtime.machine import memory_limit
from unbubble.settings import Settings
from unbubble.settings.config import Job

_BASE_BYTES, _BASE_SECONDS = 350e6, 1.5
_BYTES_PER_LINK, _BYTES_PER_CANDIDATE = 35, 12
_WRITES_PER_SECOND = 35_000
# Beyond the above: (bytes a person, core-seconds a million links, core-seconds a million people).
_PLAIN = (150, 1.8, 22.0)
_PREDICTOR = {
    "learned": (700, 5.0, 75.0),
    "deepwalk": (2500, 1.8, 3000.0),
    "flip": (6000, 1.8, 12000.0),
}
# `learned` trains on the candidates of a sample of people, and works harder on a small graph.
_SAMPLED_PEOPLE, _BYTES_PER_SAMPLED, _SECONDS_PER_SAMPLED = 20_000, 20_000, 1e-4
# With time it also learns from windows of history: multiples of its memory and of its time.
_TIMED_BYTES, _TIMED_SECONDS = 2.8, 1.7
# After its first night, a job holds the standing lists beside the new ones.
_BYTES_PER_STANDING = 90


@dataclass(frozen=True)
class Needs:
    bytes: float
    compute_seconds: float
    write_seconds: float


def estimate(people: int, links: int, settings: Settings) -> Needs:
    """Scale the costs in docs/research/performance.md. Expect them within a factor of two."""
    per_person, link_time, person_time = _PREDICTOR.get(settings.predictor, _PLAIN)
    k = settings.top_k
    candidates = 2 * k if settings.fairness == "off" else k * (2 + 1.5 * len(settings.protected))
    sampled = min(people, _SAMPLED_PEOPLE) * (settings.predictor == "learned")
    held = links * _BYTES_PER_LINK + people * (per_person + candidates * _BYTES_PER_CANDIDATE)
    core_seconds = (links * link_time + people * person_time * k / 10) / 1e6
    seconds = sampled * _SECONDS_PER_SAMPLED + core_seconds / threads()
    if settings.predictor == "learned" and settings.time not in (None, "off"):
        held, seconds = held * _TIMED_BYTES, seconds * _TIMED_SECONDS
    held += people * k * _BYTES_PER_STANDING * isinstance(settings, Job)
    return Needs(
        _BASE_BYTES + max(held, sampled * _BYTES_PER_SAMPLED),
        _BASE_SECONDS + seconds,
        people * k / _WRITES_PER_SECOND,
    )


def require_room(people: int, links: int, settings: Settings) -> Needs:
    needs, limit = estimate(people, links, settings), memory_limit()
    if needs.bytes > limit:
        raise UnbubbleError(
            f"{people:,} people and {links:,} links need about {needs.bytes / 1e9:.1f} GB, and "
            f"this machine has {limit / 1e9:.1f} GB. Lower `top_k`, split the graph with `filter`, "
            "or use a larger machine."
        )
    return needs
