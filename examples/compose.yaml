# Postgres and Grafana for a prunewatch that runs on the host. docs/grafana.md has the steps.
name: prunewatch

services:
  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: prunewatch
      POSTGRES_PASSWORD: ${STORE_PASSWORD:?choose a password for the store}
    ports: ["127.0.0.1:5432:5432"]
    volumes: ["store:/var/lib/postgresql/data"]
    healthcheck: { test: pg_isready -h 127.0.0.1, interval: 2s, retries: 30 }

  grafana:
    image: grafana/grafana:12.3.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?choose a password for the admin of Grafana}
      PRUNEWATCH_DB_HOST: postgres:5432
      PRUNEWATCH_DB_NAME: prunewatch
      PRUNEWATCH_DB_SSLMODE: disable
      PRUNEWATCH_DB_PASSWORD: ${READER_PASSWORD:?choose a password for the role that reads the views}
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/etc/grafana/dashboards/prunewatch:ro

volumes:
  store:
