"""Download the releases of Neo4j that the tests start, so that no test has to wait for them."""

from unbubble.connector.local_server.jars import neo4j_jars
from unbubble.connector.local_server.settings import NEWEST, OLDEST

if __name__ == "__main__":
    for version in (OLDEST, NEWEST):
        neo4j_jars(version)
