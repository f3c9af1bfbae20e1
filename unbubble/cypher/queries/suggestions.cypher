// A person's suggestions, without anyone linked, blocked or dismissed since the run.
// :param {job: 'friends', id: 42}
MATCH (a:Person {id: $id})-[s:SUGGESTED {job: $job}]->(b:Person)
WHERE NOT EXISTS { (a)-[link:KNOWS]-(b) }
  AND NOT EXISTS {
    (a)-[bar:BLOCKED|DISMISSED]-(b)
    WHERE type(bar) <> 'DISMISSED' OR coalesce(bar.job, $job) = $job
  }
RETURN s.rank AS rank, b.id AS id, s.reason AS reason
ORDER BY rank
