// Friends of friends, for someone with no list. It reads 100 links of each of 100 friends at most.
// :param {job: 'friends', id: 42, limit: 10}
MATCH (a:Person {id: $id})
// Suggestions to someone in the holdout would spoil the experiment.
WHERE NOT EXISTS { MATCH (job:UnbubbleOverview {job: $job}) WHERE toString(a.id) IN job.held_out }
// Each limit comes before the conditions, which may otherwise fail on any number of links.
WITH a, COLLECT {
  MATCH (a)-[raw:KNOWS]-(m)
  WITH raw, m LIMIT 999
  WHERE m <> a AND /* counted */ m:Person /* end */
  RETURN DISTINCT m
} AS friends
CALL (a, friends) {
  UNWIND friends[..100] AS friend
  WITH COLLECT {
    MATCH (friend)-[raw:KNOWS]-(m)
    WITH raw, m LIMIT 100
    WHERE m <> friend AND /* linked */ true /* end */
    RETURN DISTINCT m
  } AS theirs
  // A friend with few links says more.
  WITH theirs, 1.0 / (size(theirs) + 1) AS weight
  UNWIND [m IN theirs WHERE m <> a] AS b
  WITH b, sum(weight) AS closeness, count(*) AS paths
  ORDER BY closeness DESC, b LIMIT 1000
  WHERE b.id IS NOT NULL AND /* allowed */ a:Person AND b:Person
    AND NOT EXISTS { (a)-[:KNOWS]-(b) }
    AND NOT EXISTS { (a)-[bar:BLOCKED|DISMISSED]-(b) } /* end */
  RETURN b, paths LIMIT $limit
}
CALL (b, friends) {
  WITH COLLECT {
    MATCH (b)-[raw:KNOWS]-(m)
    WITH raw, m LIMIT 999
    WHERE /* linked */ true /* end */
    RETURN DISTINCT m
  } AS theirs
  UNWIND friends + theirs AS m
  RETURN count(m) - count(DISTINCT m) AS shared
}
WITH b, CASE WHEN shared > paths THEN shared ELSE paths END AS mutual,
     EXISTS { (b)-[link:KNOWS]-(a) } AS follows
WITH collect([b.id] + CASE
  WHEN follows THEN ['Follows you', 'follows_you']
  WHEN mutual = 1 THEN ['1 mutual connection', 'mutual_connections']
  ELSE [toString(mutual) + ' mutual connections', 'mutual_connections']
END) AS found
UNWIND range(0, size(found) - 1) AS place
RETURN place + 1 AS rank, found[place][0] AS id, found[place][1] AS reason,
       found[place][2] AS reason_code
