MERGE (experiment:UnbubbleExperiment {job: $job})
SET experiment = $properties, experiment.job = $job, experiment.run = $run
RETURN count(*) AS result
