CASE
  WHEN r.{{time}} IS :: INTEGER | FLOAT THEN r.{{time}}
  WHEN r.{{time}} IS :: DATE THEN datetime({date: r.{{time}}, timezone: 'UTC'}).epochSeconds
  WHEN r.{{time}} IS :: LOCAL DATETIME THEN datetime({datetime: r.{{time}}, timezone: 'UTC'}).epochSeconds
  WHEN r.{{time}} IS :: ZONED DATETIME THEN r.{{time}}.epochSeconds
  ELSE r.{{time}}
END
