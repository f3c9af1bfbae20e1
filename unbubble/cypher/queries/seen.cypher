// Record that these people were shown to a person, so that those whom they ignore sink.
// :param {job: 'friends', id: 42, others: [7, 9]}
MATCH (a:Person {id: $id})
CALL (a) {
  // A job keeps reports from its first run until it is cleaned.
  MATCH (:UnbubbleRotation {job: $job})
  UNWIND $others AS other
  // A lookup by equality would lock each key, and two calls with unknown ones could deadlock.
  MATCH (b:Person)
  WHERE other <= b.id <= other AND b <> a
    AND (EXISTS { (a)-[:SUGGESTED {job: $job}]->(b) } OR NOT EXISTS { (a)-[link:KNOWS]-(b) })
  WITH DISTINCT b LIMIT 200
  // A stored list has one type, so keys are kept as text, with a quote before each string.
  // A lookup by 7.0, as a driver may send it, finds 7 and can answer with either.
  WITH collect(
    CASE WHEN b.id IS :: STRING THEN "'" + b.id ELSE toString(toInteger(b.id)) END
  ) AS shown
  WHERE size(shown) > 0
  WITH shown,
       CASE WHEN a.id IS :: STRING THEN "'" + a.id ELSE toString(toInteger(a.id)) END AS person
  MERGE (seen:UnbubbleSeen {name: $job + '.' + person})
  ON CREATE SET seen.job = $job, seen.person = a.id, seen.others = [], seen.days = []
  // This takes the node's lock, so that what is read after it cannot change.
  SET seen += {}
  WITH seen, shown, timestamp() / 86400000 AS today
  // Until a run collects them, each person counts once a day, and 1,000 reports wait at most.
  WITH seen, shown, today, seen.others[size([day IN seen.days WHERE day < today])..] AS repeats
  WITH seen, today, [key IN shown WHERE NOT key IN repeats][..1000 - size(seen.others)] AS new
  WHERE size(new) > 0
  SET seen.others = seen.others + new, seen.days = seen.days + [key IN new | today]
  RETURN sum(size(new)) AS recorded
}
RETURN a.id AS id, recorded
