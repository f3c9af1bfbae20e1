// Dismiss a suggestion for good: the job never again suggests these two to each other.
// :param {job: 'friends', id: 42, other: 7}
MATCH (a:Person {id: $id}), (b:Person {id: $other})
MERGE (a)-[:DISMISSED {job: $job}]->(b)
WITH DISTINCT a, b
OPTIONAL MATCH (a)-[s:SUGGESTED {job: $job}]-(b)
DELETE s
RETURN a.id AS id, b.id AS dismissed, count(s) AS removed
