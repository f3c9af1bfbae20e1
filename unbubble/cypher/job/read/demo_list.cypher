MATCH (:Person {id: $id})-[s:SUGGESTED {job: 'friends'}]->(other)
RETURN s.rank, other.id, s.reason ORDER BY s.rank
