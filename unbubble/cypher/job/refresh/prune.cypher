// Deletes the requests that this run has met, and those that were served and have rested. A request
// carries the time at which it was made, and the links that it speaks of may be committed later.
MATCH (run:UnbubbleRun {id: $run})
WITH run.started_at - duration('PT1M') AS read
MATCH (request:UnbubbleRefresh {job: $job})
WHERE {{done}}
WITH request, read LIMIT $most
SET request += {}
WITH request, read
WHERE {{done}}
DELETE request
RETURN count(*) AS result
