"""A real database as the tests use it: load it as an application would, and look at the result."""

import os
import subprocess
import sys
from collections import defaultdict
from dataclasses import replace
from secrets import token_hex

import tomli_w

import unbubble
from tests.support.forked import Command, finished
from unbubble.cypher import quoted

JOB = {
    "label": "Person",
    "key": "id",
    "relationships": ["KNOWS"],
    "protected": "gender",
    "predictor": "resource-allocation",
}
SECRET = "0" * 64


class Neo:
    def __init__(self, server, folder):
        self.server, self.folder = server, folder
        self.driver = server.driver(notifications_min_severity="OFF")
        self.env = {**os.environ, "NEO4J_PASSWORD": server.password}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.driver.close()

    def query(self, text, **parameters):
        return self.driver.execute_query(text, parameters, database_="neo4j").records

    def value(self, text, **parameters):
        return self.query(text, **parameters)[0][0]

    def wipe(self):
        """Delete all data. Indexes stay, since making them is slow."""
        with self.driver.session(database="neo4j") as session:
            session.run("MATCH (n) CALL (n) { DETACH DELETE n } IN TRANSACTIONS").consume()

    def load(self, graph, label="Person", key="id", link="KNOWS"):
        """Store a graph, and a fixed secret, so that randomised response is the same each time."""
        self.query(
            "MERGE (s:UnbubbleSecret {name: 'randomised response'}) SET s.value = $v", v=SECRET
        )
        label, key, link = map(quoted, (label, key, link))
        self.query(f"CREATE CONSTRAINT IF NOT EXISTS FOR (p:{label}) REQUIRE p.{key} IS UNIQUE")
        keys = graph.keys.tolist()
        people = [{} for _ in keys]
        for attribute in graph.protected + graph.properties:
            for at in attribute.known.nonzero()[0]:
                people[at][attribute.name] = (
                    float(attribute.numbers[at])
                    if attribute.numeric
                    else attribute.groups[attribute.codes[at]]
                )
        self.query(
            f"UNWIND $rows AS row CREATE (p:{label}) SET p = row[1], p.{key} = row[0]",
            rows=list(zip(keys, people, strict=True)),
        )
        self.query(
            f"UNWIND $rows AS row MATCH (a:{label} {{{key}: row[0]}}) "
            f"MATCH (b:{label} {{{key}: row[1]}}) CREATE (a)-[:{link}]->(b)",
            rows=[[keys[u], keys[v]] for u, v in zip(*graph.edges[:2], strict=True)],
        )

    def config(self, name="friends", *, file="config.toml", connection=(), **settings):
        """Write a config with one job, and return its path."""
        path = self.folder / file
        neo4j = {"uri": self.server.uri, **dict(connection)}
        content = {"neo4j": neo4j, "jobs": {name: JOB | settings}}
        path.write_text(tomli_w.dumps(content), "utf-8")
        return path

    def run(self, name="friends", *, dry_run=False, force=False, full=False, **settings):
        """Run a job in this process."""
        config = self.config(name, **settings)
        return unbubble.run(config, driver=self.driver, dry_run=dry_run, force=force, full=full)

    def cli(self, *arguments):
        """Run the command in a process of its own, in the folder of the config."""
        return subprocess.run(
            [sys.executable, "-m", "unbubble", *map(str, arguments)],
            capture_output=True,
            text=True,
            env=self.env,
            cwd=self.folder,
            timeout=300,
        )

    def command(self, *arguments):
        """Run the command to its end in a forked process, which is much quicker than `cli`."""
        return finished(self.folder, *arguments, env={"NEO4J_PASSWORD": self.server.password})

    def start_run(self, proxy, *, small_steps=True, **settings):
        """Start `unbubble run` in a forked process, which reaches the server through a proxy."""
        file = f"{token_hex(4)}.toml"
        config = self.config(file=file, connection={"uri": proxy.uri}, **settings)
        env = {"NEO4J_PASSWORD": self.server.password}
        return Command(self.folder, "run", "--config", config, env=env, small_steps=small_steps)

    def lists(self, job="friends", key="id"):
        """Return each person's suggestions in order of rank, with `target` added."""
        found = defaultdict(list)
        for source, target, properties in self.query(
            "MATCH (a)-[s:SUGGESTED {job: $job}]->(b) "
            "RETURN a[$key], b[$key], properties(s) ORDER BY s.rank",
            job=job,
            key=key,
        ):
            found[source].append({"target": target, **properties})
        return dict(found)

    def runs(self, job="friends"):
        text = "MATCH (r:UnbubbleRun {job: $job}) RETURN properties(r) ORDER BY r.started_at"
        return [row[0] for row in self.query(text, job=job)]

    def forget_secret(self):
        """Leave the database as it is before any job has run."""
        self.query("MATCH (s:UnbubbleSecret) DELETE s")

    def with_secret(self, graph):
        """Return a graph whose randomised response is the database's."""
        return replace(graph, secret=self.value("MATCH (s:UnbubbleSecret) RETURN s.value"))

    def job_transactions(self):
        """Return the status of each transaction that a job has open on the server."""
        text = "SHOW TRANSACTIONS YIELD metaData, status WHERE metaData.app = 'unbubble'"
        return [row["status"] for row in self.query(text)]

    def job_is_blocked(self):
        # A new relationship takes its locks in the commit, and the status is then Closing.
        return any(status.startswith(("Blocked", "Closing")) for status in self.job_transactions())

    def application_data(self, job="friends"):
        """Return everything in the database that the job does not own."""
        nodes = self.query(
            "MATCH (n) WHERE none(l IN labels(n) WHERE l STARTS WITH 'Unbubble') "
            "RETURN elementId(n), labels(n), properties(n)"
        )
        relationships = self.query(
            "MATCH (a)-[r]->(b) WHERE NOT (type(r) = 'SUGGESTED' AND coalesce(r.job, '') = $job) "
            "RETURN elementId(r), elementId(a), type(r), elementId(b), properties(r)",
            job=job,
        )
        return [{row[0]: tuple(row[1:]) for row in rows} for rows in (nodes, relationships)]


def assert_whole(lists, k=10):
    """Check that each list is one run's, ranked 1 to k, with nobody in it twice."""
    assert lists
    for person, rows in lists.items():
        assert [row["rank"] for row in rows] == list(range(1, k + 1)), person
        assert len({row["run"] for row in rows}) == 1, person
        assert len({row["target"] for row in rows} - {person}) == k, person
