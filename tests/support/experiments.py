"""A world in which the effects of lists are known, since every answer is drawn in advance.

`python -m tests.support.experiments` prints how often the intervals cover the truth.
"""

from dataclasses import dataclass, replace
from datetime import UTC, datetime

import numpy as np

from unbubble.algorithms.measures.segregation import segregation
from unbubble.graph import NO_EDGES, Edges, Graph
from unbubble.graph.attribute import Attribute
from unbubble.jobs.experiment.assignment import ARMS, CONTROL, TREATED, Shares, keyed_hashes
from unbubble.jobs.experiment.comparison import compare
from unbubble.jobs.experiment.panel import Panel

SINCE = datetime(2030, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class World:
    """People differ in how active, how popular and how insular they are, night after night."""

    effect: float = 1.0
    """Links that a person's own list brings, for each that they make unaided."""
    people: int = 2000
    shares: Shares = Shares(0.1, 0.1)  # noqa: RUF009
    nights: int = 3
    unaided: float = 0.15
    """Links that a person makes in a night."""
    directed: bool = False
    numeric: bool = False

    def run(self, seed):
        """Return the accumulated figures, and for each arm the truth of links, share and Q."""
        rng, n = np.random.default_rng(seed), self.people
        activity, popularity = (x / x.mean() for x in rng.lognormal(0, 1, (2, n)))
        groups, taste = (rng.random(n) < 0.4).astype(int), rng.beta(3, 2, n)
        values = groups + rng.normal(0, 0.5, n) if self.numeric else groups
        attribute = Attribute.from_values("group", values, numeric=self.numeric)
        graph = Graph.build(np.arange(n), NO_EDGES, directed=self.directed, protected=[attribute])

        def links(rate, insular):
            sources = np.repeat(np.arange(n), rng.poisson(rate * self.nights * activity))
            targets = rng.choice(n, len(sources), p=popularity / n)
            own = rng.random(len(sources)) < insular * taste[sources]
            for group in (0, 1):
                rows, odds = own & (groups[sources] == group), popularity * (groups == group)
                targets[rows] = rng.choice(n, rows.sum(), p=odds / odds.sum())
            pairs = Edges(sources, targets).take(sources != targets)
            # A third of the pairs are in each other's lists, or follow back.
            return pairs.joined(pairs.take(rng.random(pairs.size) < 1 / 3).reversed())

        unaided = links(self.unaided, 1)
        taken = {
            TREATED: links(self.unaided * self.effect * 0.8, 0.3),
            CONTROL: links(self.unaided * self.effect, 1),
        }
        hashes = keyed_hashes(graph.keys, str(seed), "friends")
        arms, formed = self.shares.arms(hashes), unaided
        for arm, pairs in taken.items():
            formed = formed.joined(pairs.take(arms[pairs.sources] == arm))
        night_of = rng.integers(self.nights, size=formed.size)
        panel = Panel().advanced(graph, hashes, self.shares)[0]
        for night in range(self.nights):
            today = graph.with_edges(formed.take(night_of <= night))
            panel, _, total = panel.reported().advanced(today, hashes, self.shares)

        def truth(arm):
            """Put each person in turn in this arm, while all the others stay in theirs."""
            ends = unaided.joined(taken.get(arm, NO_EDGES))
            ends = (ends if self.directed else ends.joined(formed.reversed())).simple(directed=True)
            bands = attribute.bands[0]
            q = segregation(attribute, ends, directed=self.directed).value
            return np.array([ends.size / n, (bands[ends[0]] != bands[ends[1]]).mean(), q])

        truths = {name: truth(arm) for arm, name in enumerate(ARMS)}
        return compare(today, total, self.shares, SINCE), truths

    def coverage(self, seeds):
        """Return, for each effect and figure, how many intervals were given, held the truth, and
        were clear of 0.
        """
        counts = np.zeros((3, 2, 3), int)
        for seed in seeds:
            period, truths = self.run(seed)
            for row, effect in enumerate(period.effects):
                (mixing,), true = effect.attributes, truths["treated"] - truths[effect.against]
                for at, x in enumerate((effect.links_per_person, mixing.cross_share, mixing.q)):
                    if x.value is not None:
                        counts[:, row, at] += 1, x.low <= true[at] <= x.high, x.finding != "unclear"
        return counts


WORLDS = {
    "10% and 10% of 2,000": World(),
    "2% and 5% of 2,000": World(shares=Shares(0.02, 0.05)),
    "a third each": World(shares=Shares(1 / 3, 1 / 3)),
    "one quiet night": World(nights=1, unaided=0.05),
    "direction": World(directed=True),
    "a number": World(numeric=True),
}

if __name__ == "__main__":
    for name, world in WORLDS.items():
        for effect in (1, 0):
            given, covered, clear = replace(world, effect=effect).coverage(range(1000))
            print(
                f"{name}, effect {effect}: links, cross share and Q of suggestions, then fairness"
            )
            print("  given", *given.ravel())
            for what, count in (("covered", covered), ("clear of 0", clear)):
                print(f"  {what}", *(count / given.clip(1)).round(3).ravel())
