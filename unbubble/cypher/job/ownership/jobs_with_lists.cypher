// The jobs that have lists. This scans every suggestion.
MATCH ()-[s:SUGGESTED]->()
WHERE s.job IS :: STRING NOT NULL AND s.run IS NOT NULL
RETURN collect(DISTINCT s.job) AS jobs
