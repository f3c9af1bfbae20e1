// The server's edition, and the database's own name, which an alias hides.
CALL dbms.components() YIELD name AS component, edition
WHERE component = 'Neo4j Kernel'
CALL db.info() YIELD name
RETURN edition, name
