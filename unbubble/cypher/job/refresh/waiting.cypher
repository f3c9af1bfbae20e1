// The run that left the overview, and the requests that are due. Those with no list come first.
OPTIONAL MATCH (overview:UnbubbleOverview {job: $job, settings: $settings})
RETURN overview.run AS run, COLLECT {
  MATCH (request:UnbubblePending {job: $job})
  WHERE {{due}}
  WITH request ORDER BY request.has_list, request.waiting_since LIMIT $most
  RETURN request.name
} AS names
LIMIT 1
