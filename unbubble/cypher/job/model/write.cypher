MERGE (model:UnbubbleModel {job: $job})
SET model += $properties
RETURN count(*) AS result
