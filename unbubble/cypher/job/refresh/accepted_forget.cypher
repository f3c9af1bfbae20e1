// What is older than the run has had its chance, and $pairs are what it counted.
MATCH (run:UnbubbleRun {id: $run}), (accepted:UnbubbleAccepted {job: $job})
WHERE accepted.removed_at < run.started_at OR [accepted.person, accepted.other] IN $pairs
WITH accepted LIMIT $most
DELETE accepted
RETURN count(*) AS result
