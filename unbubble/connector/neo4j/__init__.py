"""Read a job's graph from Neo4j, and write what the job owns."""
