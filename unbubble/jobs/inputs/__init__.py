"""Turn what a caller hands over into a graph or pairs."""
