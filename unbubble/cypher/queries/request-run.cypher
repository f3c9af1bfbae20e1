// Ask `unbubble schedule` to run a job now.
// :param {job: 'friends'}
CREATE (request:UnbubbleRequest {job: $job, requested_at: datetime()})
RETURN request.job AS job, request.requested_at AS requested_at
