// A person's suggestions, without any pair that is no longer allowed.
// :param {job: 'friends', id: 42}
MATCH (a:Person {id: $id})-[s:SUGGESTED {job: $job}]->(b)
WHERE /* allowed */ a:Person AND b:Person
  AND NOT EXISTS { (a)-[:KNOWS]-(b) }
  AND NOT EXISTS { (a)-[bar:BLOCKED|DISMISSED]-(b) } /* end */
// A list from an older release has only the text.
WITH a, s, b, coalesce(s.reason_code, CASE
  WHEN s.reason = 'Follows you' THEN 'follows_you'
  WHEN s.mutual > 0 THEN 'mutual_connections'
  WHEN s.reason STARTS WITH 'In common' THEN 'in_common'
  WHEN s.fallback THEN 'getting_started'
  ELSE 'wider_network'
END) AS reason_code
RETURN s.rank AS rank, b.id AS id, s.reason AS reason, reason_code
ORDER BY rank
