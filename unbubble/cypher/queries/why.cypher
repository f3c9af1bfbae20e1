// Why one person was suggested to another, with some of the people whom both know today.
// :param {job: 'friends', id: 42, other: 7, limit: 20}
MATCH (a:Person {id: $id})-[s:SUGGESTED {job: $job}]->(b:Person {id: $other})
RETURN s.rank AS rank, s.reason AS reason, s.mutual AS mutual, s.fallback AS fallback,
       COLLECT {
         MATCH (a)-[:KNOWS]-(m:Person)-[:KNOWS]-(b)
         WHERE m <> a AND m <> b
         RETURN DISTINCT m.id AS id ORDER BY id LIMIT $limit
       } AS through
