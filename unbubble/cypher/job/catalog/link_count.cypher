// The most relationships of a type that can join two nodes of the label, from the count store.
CALL () { MATCH (:{{label}})-[r:{{links}}]->() RETURN count(r) AS leaving }
CALL () { MATCH ()-[r:{{links}}]->(:{{label}}) RETURN count(r) AS arriving }
RETURN CASE WHEN leaving < arriving THEN leaving ELSE arriving END AS links
