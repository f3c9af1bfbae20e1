UNWIND $owners AS name
MATCH (seen:UnbubbleSeen {name: name})
WHERE {{unwanted}}
SET seen += {}
DELETE seen
RETURN count(*) AS result
