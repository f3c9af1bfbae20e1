"""Plain functions that measure a graph or a set of predictions."""
