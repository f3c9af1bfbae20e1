// Evaluates a condition of `where` on some relationships. Null is a boolean too.
MATCH (:{{label}})-[r:{{type}}]-()
WITH r LIMIT $most
RETURN count(*) AS tried, count(CASE WHEN {{expression}} IS :: BOOLEAN THEN 1 END) AS valued
