// Who holds an unwanted suggestion. The ids are only hints: see lists/delete.
MATCH (a)-[s:SUGGESTED]->(b)
WHERE s.job = $job AND ({{unwanted}})
WITH DISTINCT a LIMIT $most
RETURN collect(elementId(a)) AS owners
