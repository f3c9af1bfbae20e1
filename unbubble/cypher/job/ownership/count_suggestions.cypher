// Of all jobs, from the count store.
MATCH ()-[s:SUGGESTED]->()
RETURN count(s) AS suggestions
