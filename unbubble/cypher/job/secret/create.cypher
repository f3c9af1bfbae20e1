// The name is unique, so of two jobs' first runs one creates the node and the other finds it.
// The server makes the value, since a parameter could reach its query log.
MERGE (secret:UnbubbleSecret {name: 'randomised response'})
SET secret.value = coalesce(secret.value, replace(randomUUID() + randomUUID(), '-', ''))
RETURN count(*) AS result
