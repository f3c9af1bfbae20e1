"""Experiments: who is in which arm, which links each arm has gained, and how the arms compare."""
