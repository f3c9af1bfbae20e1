// What lies between two people, and the list of the first. It returns none of their values.
MATCH (a:{{label}} {{{key}}: $id}), (b:{{label}} {{{key}}: $other})
WITH a, b, [(a)-[s:SUGGESTED {job: $job}]->() | s] AS list
WITH a, b, list, head(list).run AS run, head(list).refreshed_at AS refreshed_at,
     head([s IN list WHERE endNode(s) = b]) AS entry
RETURN [passed IN [{{rules}}] | coalesce(passed, false)] AS passes,
       {{linked}} AS linked,
       {{pending}} AS pending,
       {{barriers}} AS barriers,
       {{follows}} AS follows,
       COUNT { MATCH {{through}} WHERE m <> a AND m <> b AND {{member}} RETURN DISTINCT m } AS mutual,
       [{{shared}}] AS memberships,
       entry {.rank, .rank_before, .score, .reason, .reason_code} AS entry,
       size(list) AS list_size,
       run,
       refreshed_at IS NOT NULL AS refreshed,
       coalesce(refreshed_at, head(COLLECT { MATCH (r:UnbubbleRun {id: run}) RETURN r.started_at }))
         AS written_at
