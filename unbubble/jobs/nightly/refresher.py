"""Serve a job's requests for one person's list, beside its runs and whatever they are doing."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from logging import LoggerAdapter
from threading import Event, Thread
from typing import Self

import numpy as np

from unbubble.algorithms.model import Model
from unbubble.connector.neo4j.database import Database, Locked, handling
from unbubble.connector.neo4j.refresh.neighborhood import Key
from unbubble.connector.neo4j.refresh.requests import Claim, Requests
from unbubble.connector.neo4j.refresh.upkeep import read_overview
from unbubble.errors import UnbubbleError
from unbubble.graph import Graph
from unbubble.jobs.experiment.assignment import assigned
from unbubble.jobs.nightly.model import StoredModel, digest
from unbubble.jobs.nightly.rotation import with_discounts
from unbubble.jobs.refresh import Scored, score_one
from unbubble.jobs.refresh.overview import Overview
from unbubble.jobs.refresh.surroundings import read_surroundings
from unbubble.runtime.progress import log
from unbubble.settings.config import Job

LOOK_SECONDS, _IDLE_SECONDS, _LOCKED_SECONDS, _FAULT_SECONDS = 0.2, 1, 1, 5
MOST_ATTEMPTS = 3


@dataclass(frozen=True, eq=False)
class Published:
    """What the last published run left, with which anyone's list can be made again."""

    database: Database
    name: str
    job: Job
    run: str
    model: Model
    overview: Overview

    @classmethod
    def read(cls, database: Database, name: str, job: Job) -> Self | None:
        """Return it, unless no run has been published with these settings and this release."""
        stored, found = StoredModel.read(database, name), read_overview(database, name, digest(job))
        if not (stored and found and stored.settings == digest(job)):
            return None
        return cls(database, name, job, found[0], stored.fitted.model, Overview.from_json(found[1]))

    def graph(self, person: Key, *, also: Sequence[Key] = (), capped: bool = True) -> Graph:
        """Read a person's neighbourhood, with their arm and their discounts."""
        database, name, job = self.database, self.name, self.job
        cap = self.model.reranker.cap * capped
        graph = read_surroundings(database, name, job, self.overview, person, cap=cap, also=also)
        return with_discounts(database, name, job, assigned(graph, name, job).serving(), person)

    def score(self, graph: Graph) -> Scored:
        return score_one(graph, self.model, self.overview, self.job)


class Refresher(Thread):
    """Serves one request at a time, so that a flood takes one core and holds up no run."""

    def __init__(self, database: Database, name: str, job: Job, stopping: Event) -> None:
        super().__init__(name=f"{name} refresh", daemon=True)
        self.requests, self.stopping = Requests(database, name, job, digest(job)), stopping
        self.log = LoggerAdapter(log, {"job": name})
        self._published: Published | None = None
        self._loaded: str | None = None
        self._warned = False

    def run(self) -> None:
        pause = 0.0
        while not self.stopping.wait(pause):
            try:
                pause = 0 if self.serve() else LOOK_SECONDS if self._published else _IDLE_SECONDS
            except Exception as error:
                self.log.error(
                    "Refreshes of %s have to wait. %s", self.requests.name, _cause(error)
                )
                pause = _FAULT_SECONDS

    def serve(self) -> int:
        """Serve some of the requests that are due, and return how many."""
        run, waiting = self.requests.waiting()
        if run != self._loaded:
            self._load(run)
        if not (published := self._published):
            if waiting and not self._warned:
                self.log.warning(
                    "Job %s has no model for these settings, so its refreshes wait for a run. "
                    "To start one now: unbubble query request-run",
                    self.requests.name,
                )
            self._warned |= bool(waiting)
            return 0
        served = 0
        for request in waiting:
            # The application may hold the request's lock, and the others must not wait for that.
            with suppress(Locked), handling(Locked):
                if not self.stopping.is_set() and (claim := self.requests.claim(request)):
                    self._attempt(published, claim)
                    served += 1
        return served

    def _load(self, run: str | None) -> None:
        """Take up a run's model, and rehearse a refresh so that no request waits for a compiler."""
        requests = self.requests
        found = Published.read(requests.database, requests.name, requests.job) if run else None
        self._published, self._loaded, self._warned = found, run, False
        if found:
            for person in found.overview.examples:
                self._answer(found, Claim("", "", person))
            for graph in map(found.graph, found.overview.examples[:1]):
                # With nobody to suggest, a list goes through padding too.
                nobody = graph.rules._replace(suggestable=np.zeros(graph.n, bool))
                found.score(replace(graph, rules=nobody))
            self.log.info("Job %s is ready for refreshes.", requests.name)

    def _attempt(self, published: Published, claim: Claim) -> None:
        started, name = time.monotonic(), self.requests.name
        if claim.attempts > MOST_ATTEMPTS:
            self.requests.close(claim)
            text = "A refresh of %s failed %d times, and is left to the next run."
            self.log.error(text, name, MOST_ATTEMPTS)
            return
        try:
            written = self._answer(published, claim)
        except Locked:
            self.requests.postpone(claim, _LOCKED_SECONDS)
        except Exception as error:
            # The claim stays until it lapses, which is the pause before the next attempt.
            self.log.error("A refresh of %s failed. %s", name, _cause(error))
        else:
            if written is not None:
                seconds = time.monotonic() - started
                self.log.info(
                    "Refreshed a list of %s: %d suggestions, %.2f s", name, written, seconds
                )

    def _answer(self, published: Published, claim: Claim) -> int | None:
        """Make the list, and again if the cap or the rules have taken someone from it meanwhile."""
        for tried in range(1, MOST_ATTEMPTS + 1):
            graph = published.graph(claim.person)
            suggestions = published.score(graph).suggestions
            held_out = [] if graph.holdout is None else graph.keys[graph.holdout].tolist()
            written = self.requests.answer(
                claim,
                graph.keys[suggestions.pairs.targets].tolist(),
                suggestions.columns,
                run=published.run,
                cap=published.model.reranker.cap,
                held_out=claim.person in held_out,
                last=tried == MOST_ATTEMPTS,
            )
            if written in (None, len(suggestions)):
                break
        return written


def _cause(error: Exception) -> str:
    # Only our own messages are known to hold no protected value.
    return str(error) if isinstance(error, UnbubbleError) else type(error).__name__
