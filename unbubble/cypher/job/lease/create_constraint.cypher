CREATE CONSTRAINT {{name}} IF NOT EXISTS FOR (node:{{owner}}) REQUIRE node.{{property}} IS UNIQUE
