// An id may have been reused since it was read, so everything is tested again.
UNWIND $owners AS owner
MATCH (a) WHERE elementId(a) = owner
MATCH (a)-[s:SUGGESTED]->()
WHERE s.run <> $run AND s.job = $job
DELETE s
RETURN count(*) AS result
