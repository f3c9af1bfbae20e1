// Every user may list their own.
SHOW USER PRIVILEGES YIELD access, action, resource, graph, segment
