(NOT request:UnbubblePending OR request.requested_at < read) AND {{due}}
