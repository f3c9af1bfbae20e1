// Answered from the count store.
MATCH (:{{label}})-[r:{{type}}]->()
RETURN count(r) AS links
