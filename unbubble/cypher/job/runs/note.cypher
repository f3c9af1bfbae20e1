MATCH (run:UnbubbleRun {id: $run})
SET run += $properties
RETURN count(*) AS result
