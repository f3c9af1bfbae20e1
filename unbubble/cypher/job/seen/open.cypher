// The pack's `seen` records nothing for a job without this node.
MERGE (rotation:UnbubbleRotation {job: $job})
ON CREATE SET rotation.tally = $tally
RETURN count(*) AS result
