// How many suggestions there are, from the count store, and how many each job last left standing.
CALL () { MATCH ()-[s:SUGGESTED]->() RETURN count(s) AS standing }
CALL () {
  MATCH (run:UnbubbleRun {status: 'published'})
  WITH run ORDER BY run.started_at DESC
  WITH run.job AS job, head(collect(coalesce(run.standing, run.written, 0))) AS written
  WHERE written > 0
  RETURN collect(job) AS jobs, sum(written) AS published
}
RETURN standing, published, jobs
