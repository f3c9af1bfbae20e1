OPTIONAL MATCH (model:UnbubbleModel {job: $job})
RETURN properties(model) AS model
