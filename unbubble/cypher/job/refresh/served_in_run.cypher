MATCH (run:UnbubbleRun {id: $run}), (request:UnbubbleRefresh {job: $job})
WHERE request.served_at >= run.started_at
RETURN collect(request.name) AS names
