CREATE CONSTRAINT `UnbubbleLease_job` IF NOT EXISTS FOR (n:`UnbubbleLease`) REQUIRE (n.`job`) IS UNIQUE;
CREATE CONSTRAINT `UnbubbleRun_id` IF NOT EXISTS FOR (n:`UnbubbleRun`) REQUIRE (n.`id`) IS UNIQUE;
CREATE CONSTRAINT `constraint_59c89b17` IF NOT EXISTS FOR (n:`Person`) REQUIRE (n.`id`) IS UNIQUE;
