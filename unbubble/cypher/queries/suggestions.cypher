// A person's suggestions, without any pair that is no longer allowed.
// :param {job: 'friends', id: 42}
MATCH (a:Person {id: $id})-[s:SUGGESTED {job: $job}]->(b)
WHERE /* allowed */ a:Person AND b:Person
  AND NOT EXISTS { (a)-[:KNOWS]-(b) }
  AND NOT EXISTS { (a)-[bar:BLOCKED|DISMISSED]-(b) } /* end */
RETURN s.rank AS rank, b.id AS id, s.reason AS reason
ORDER BY rank
