MATCH (rotation:UnbubbleRotation {job: $job})
RETURN rotation.tally AS tally
