// An id may have been reused since it was read, so everything is tested again.
UNWIND $owners AS owner
MATCH (a) WHERE elementId(a) = owner
MATCH (a)-[s:SUGGESTED]->(b)
WHERE s.job = $job AND ({{unwanted}})
// Deleting alone would take the locks in the commit, where the wait cannot be cut short.
SET a += {}, b += {}
DELETE s
RETURN count(*) AS result
