// Why one person was suggested to another, with some of the people whom both know today.
// :param {job: 'friends', id: 42, other: 7, limit: 20}
MATCH (a:Person {id: $id})-[s:SUGGESTED {job: $job}]->(b:Person {id: $other})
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
RETURN s.rank AS rank, s.reason AS reason, s.mutual AS mutual, s.fallback AS fallback,
       COLLECT {
         MATCH (a)-[:KNOWS]-(m)-[:KNOWS]-(b)
         WHERE m <> a AND m <> b AND /* nameable */ a:Person AND m:Person
           AND NOT EXISTS { (a)-[bar:BLOCKED|DISMISSED]-(m) }
           AND NOT EXISTS { (b)-[bar:BLOCKED|DISMISSED]-(m) } /* end */
         RETURN DISTINCT m.id AS id ORDER BY id LIMIT $limit
       } AS through, reason_code
