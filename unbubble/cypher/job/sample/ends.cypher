// Whether any relationship of a type leaves a label, and whether any arrives, from the count store.
CALL () { MATCH (:{{label}})-[r:{{type}}]->() RETURN count(r) AS leaving }
CALL () { MATCH ()-[r:{{type}}]->(:{{label}}) RETURN count(r) AS arriving }
RETURN leaving, arriving
