OPTIONAL MATCH (experiment:UnbubbleExperiment {job: $job})
RETURN properties(experiment) AS experiment
