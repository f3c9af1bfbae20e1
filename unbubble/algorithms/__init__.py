"""Arrays in, arrays out: link predictors, fairness, attribute inference and measures."""
