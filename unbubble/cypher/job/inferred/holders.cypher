// The ids are only hints: see inferred/remove.
MATCH (a)
WHERE a.{{stamp}} IS NOT NULL AND ({{unwanted}})
WITH a LIMIT $most
RETURN collect(elementId(a)) AS owners
