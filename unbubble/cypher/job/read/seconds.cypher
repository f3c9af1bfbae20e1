CASE
  WHEN link.{{time}} IS :: INTEGER | FLOAT THEN link.{{time}}
  WHEN link.{{time}} IS :: DATE THEN datetime({date: link.{{time}}, timezone: 'UTC'}).epochSeconds
  WHEN link.{{time}} IS :: LOCAL DATETIME THEN datetime({datetime: link.{{time}}, timezone: 'UTC'}).epochSeconds
  WHEN link.{{time}} IS :: ZONED DATETIME THEN link.{{time}}.epochSeconds
  ELSE link.{{time}}
END
