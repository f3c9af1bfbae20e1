"""The schemas of results. Their JSON keys are public."""
