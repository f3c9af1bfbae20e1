// The name is unique, so of two jobs' first runs one creates the node and the other finds it.
MERGE (secret:UnbubbleSecret {name: 'randomised response'})
SET secret.value = coalesce(secret.value, $secret)
RETURN count(*) AS result
