"""Generated people: their graph, and which suggestions they accept."""
