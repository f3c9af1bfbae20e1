// Who holds a suggestion that may not stand. The ids are only hints: see withdraw.
MATCH (a)-[s:SUGGESTED]->(b)
WHERE s.job = $job AND NOT ({{stands}})
WITH DISTINCT a LIMIT $most
RETURN collect(elementId(a)) AS owners
