"""Where graphs come from and where results go: Neo4j, files and the local server."""
