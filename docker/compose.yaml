# Neo4j and the scheduler. docs/deployment.md says how to make the two secret files.
name: unbubble

services:
  neo4j:
    image: neo4j:5.26-community
    restart: unless-stopped
    environment:
      NEO4J_AUTH_FILE: /run/secrets/neo4j_auth
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
    secrets: [neo4j_auth]
    ports:
      - 127.0.0.1:7474:7474
      - 127.0.0.1:7687:7687
    volumes:
      - neo4j:/data
    stop_grace_period: 1m
    healthcheck:
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/7687"]
      interval: 5s
      start_period: 2m

  scheduler:
    image: unbubble
    build:
      context: ..
      dockerfile: docker/Dockerfile
    restart: unless-stopped
    depends_on:
      neo4j:
        condition: service_healthy
    environment:
      NEO4J_PASSWORD_FILE: /run/secrets/neo4j_password
    secrets: [neo4j_password]
    volumes:
      - ./config.toml:/etc/unbubble/config.toml:ro
      # The default job's kernels are in the image. This keeps those of other methods.
      - home:/var/lib/unbubble
      # Mount this in node_exporter too, as its --collector.textfile.directory.
      - metrics:/var/lib/unbubble-metrics
    tmpfs: [/tmp]
    init: true
    # A run writes only to the volumes above.
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

secrets:
  neo4j_auth:
    file: ./secrets/neo4j_auth
  neo4j_password:
    file: ./secrets/neo4j_password

volumes:
  neo4j:
  home:
  metrics:
