"""Reading and writing as most scripts do: a row for each edge; delete all, then MERGE."""

from collections.abc import Mapping

import numpy as np
from neo4j import Driver

READ = "MATCH (a:Person)-[:KNOWS]->(b:Person) RETURN a.id, b.id"
DELETE = "MATCH ()-[s:SUGGESTED]->() CALL (s) { DELETE s } IN TRANSACTIONS OF 10000 ROWS"
MERGE = """UNWIND $rows AS row
    MATCH (a:Person {id: row.source}), (b:Person {id: row.target})
    MERGE (a)-[s:SUGGESTED {job: 'friends'}]->(b) SET s += row.properties"""
BATCH = 10_000


def read(driver: Driver) -> list[tuple[int, int]]:
    with driver.session(database="neo4j") as session:
        return [(row[0], row[1]) for row in session.run(READ)]


def delete(driver: Driver) -> None:
    with driver.session(database="neo4j") as session:
        session.run(DELETE).consume()


def write(driver: Driver, table: Mapping[str, np.ndarray]) -> None:
    """Store the same properties as the job does."""
    delete(driver)
    names = list(table)[2:]
    for start in range(0, len(table["source"]), BATCH):
        cells = zip(
            *(column[start : start + BATCH].tolist() for column in table.values()), strict=True
        )
        rows = [
            {
                "source": source,
                "target": target,
                "properties": {"run": "0123456789ab"}
                | {n: v for n, v in zip(names, rest, strict=True) if v == v},
            }
            for source, target, *rest in cells
        ]
        driver.execute_query(MERGE, rows=rows, database_="neo4j")
