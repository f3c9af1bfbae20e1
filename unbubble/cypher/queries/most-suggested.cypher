// The people who are in the most lists.
// :param {job: 'friends', limit: 20}
MATCH ()-[:SUGGESTED {job: $job}]->(b:Person)
RETURN b.id AS id, count(*) AS lists
ORDER BY lists DESC, id
LIMIT $limit
