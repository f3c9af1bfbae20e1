// An id may have been reused since it was read, so everything is tested again.
UNWIND $owners AS owner
MATCH (a) WHERE elementId(a) = owner AND a.{{stamp}} IS NOT NULL AND ({{unwanted}})
REMOVE a.{{value}}, a.{{probability}}, a.{{stamp}}
RETURN count(*) AS result
