// An id may have been reused since it was read, so everything is tested again.
UNWIND $owners AS owner
MATCH (a) WHERE elementId(a) = owner
MATCH (a)-[s:SUGGESTED]->(b)
WHERE s.job = $job AND NOT ({{stands}})
SET a += {}, b += {}
DELETE s
RETURN count(*) AS result
