// A job's runs, newest first.
// :param {job: 'friends', limit: 20}
MATCH (run:UnbubbleRun {job: $job})
RETURN run.id AS id, run.status AS status, run.started_at AS started_at, run.seconds AS seconds,
       run.suggestions AS suggestions, run.recall AS recall, run.q_before AS q_before,
       run.accepted_modred AS accepted_modred, run.real_acceptance_rate AS real_acceptance_rate,
       run.real_accepted_modred AS real_accepted_modred, run.error AS error,
       run.lists_written AS lists_written, run.fit_reason AS fit_reason
ORDER BY started_at DESC
LIMIT $limit
