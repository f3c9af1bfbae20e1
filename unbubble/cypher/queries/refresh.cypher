// Ask `unbubble schedule` for a person's list now, and take them out of lists that may not name them.
// :param {job: 'friends', id: 42}
MATCH (b:Person {id: $id})
WITH b, COLLECT {
  MATCH (a)-[:SUGGESTED {job: $job}]->(b)
  WHERE NOT coalesce(/* allowed */ a:Person AND b:Person
    AND NOT EXISTS { (a)-[:KNOWS]-(b) }
    AND NOT EXISTS { (a)-[bar:BLOCKED|DISMISSED]-(b) } /* end */, false)
  RETURN a
} AS owners
// People are locked in the job's own order, and before the request, which keeps that single.
CALL (b, owners) {
  UNWIND owners + b AS person
  WITH DISTINCT person ORDER BY person
  SET person += {}
}
CALL (b, owners) {
  UNWIND owners AS a
  MATCH (a)-[s:SUGGESTED {job: $job}]->(b)
  // The next run counts a suggestion that was accepted among its real outcomes.
  FOREACH (_ IN CASE WHEN EXISTS { (a)-[raw:KNOWS]-(b) } THEN [1] ELSE [] END |
    CREATE (:UnbubbleAccepted {
      job: $job, person: a.id, other: b.id, rank: s.rank, score: s.score, removed_at: datetime()
    })
  )
  DELETE s
  RETURN count(*) AS removed
}
MERGE (request:UnbubbleRefresh {
  name: $job + '.' + CASE WHEN b.id IS :: STRING THEN "'" ELSE '' END + toString(b.id)
})
SET request += {}
SET request:UnbubblePending, request.job = $job, request.person = b.id,
    request.requested_at = datetime(), request.times = coalesce(request.times, 0) + 1,
    request.waiting_since = coalesce(request.waiting_since, datetime()),
    request.has_list = EXISTS { (b)-[:SUGGESTED {job: $job}]->() }
RETURN b.id AS id, request.waiting_since AS waiting_since, removed
