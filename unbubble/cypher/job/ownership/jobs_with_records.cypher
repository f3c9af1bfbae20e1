// The jobs that have a node of ours.
MATCH (node:UnbubbleRun|UnbubbleLease|UnbubbleRequest|UnbubblePrompted|UnbubbleModel|UnbubbleExperiment)
RETURN collect(DISTINCT node.job) AS jobs
