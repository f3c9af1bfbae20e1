"""Imported once by the process that `forked` forks from, so that its children start warm."""

import unbubble
import unbubble.cli
import unbubble.jobs.init
import unbubble.jobs.nightly.run
from unbubble.algorithms.simulation.synthetic import generate

for infer in ("off", "decoupled"):
    unbubble.suggest(
        generate(120, undeclared=0.3),
        protected="gender",
        predictor="resource-allocation",
        infer=infer,
    )
