MATCH (seen:UnbubbleSeen)
WHERE seen.name STARTS WITH $job + '.' AND {{unwanted}}
WITH seen LIMIT $most
RETURN collect(seen.name) AS owners
