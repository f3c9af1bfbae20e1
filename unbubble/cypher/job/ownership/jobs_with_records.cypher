// The jobs that have a node of ours.
MATCH (node:UnbubbleRun|UnbubbleLease|UnbubbleRequest)
RETURN collect(DISTINCT node.job) AS jobs
