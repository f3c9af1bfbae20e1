// The jobs that have a node of ours.
MATCH (node:UnbubbleRun|UnbubbleLease|UnbubbleRequest|UnbubblePrompted|UnbubbleModel
  |UnbubbleOverview|UnbubbleRefresh|UnbubbleAccepted|UnbubbleExperiment|UnbubbleRotation)
RETURN collect(DISTINCT node.job) AS jobs
