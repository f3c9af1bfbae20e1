"""People you may know, for Neo4j: accurate suggestions that reduce segregation."""
