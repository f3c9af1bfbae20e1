MATCH (node:{{owner}} {job: $name})
WITH node LIMIT $most
DETACH DELETE node
RETURN count(*) AS result
