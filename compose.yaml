# A ClickHouse server and a daily `romi sync`. docs/server.md has the steps. Variables come from .env, beside this file.
name: romi

x-service: &service
  restart: unless-stopped
  logging: { driver: local }

services:
  clickhouse:
    <<: *service
    image: clickhouse/clickhouse-server:26.7
    environment:
      ROMI_PASSWORD: ${ROMI_PASSWORD:?add it to .env, as docs/server.md shows}
      BI_PASSWORD: ${BI_PASSWORD:?add it to .env, as docs/server.md shows}
    ports:
      - ${CLICKHOUSE_LISTEN:-127.0.0.1}:${CLICKHOUSE_PORT:-8123}:8123
    volumes:
      - data:/var/lib/clickhouse
      - ./deploy/users.xml:/etc/clickhouse-server/users.d/romi.xml:ro
    ulimits:
      nofile: 262144
    healthcheck:
      test: [CMD, wget, --quiet, --spider, "http://127.0.0.1:8123/ping"]
      interval: 5s
      start_period: 5m

  romi:
    <<: *service
    build:
      dockerfile: Dockerfile.romi
    command: [sync, --brief, --schedule, "${ROMI_SCHEDULE:-0 5 * * *}"]
    # The owner of .env, which nobody else may read.
    user: ${ROMI_USER:-1000:1000}
    environment:
      # It wins over the line in .env, which is for commands on the host.
      WAREHOUSE_URL: http://clickhouse:8123
    volumes:
      # The whole folder, so that each sync sees an edited romi.yaml or a new token in .env.
      - .:/project:ro
    init: true
    cap_drop: [ALL]
    stop_grace_period: 1m
    depends_on:
      clickhouse: { condition: service_healthy }

volumes:
  data:
