// Who holds a list that this run did not publish. The ids are only hints: see drop_stale.
MATCH (a)-[s:SUGGESTED]->()
WHERE s.run <> $run AND s.job = $job
WITH DISTINCT a LIMIT $most
RETURN collect(elementId(a)) AS owners
