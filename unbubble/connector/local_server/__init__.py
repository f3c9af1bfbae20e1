"""A throwaway Neo4j for the demo, the tests and the benchmarks."""
