# `docker compose up -d` runs Postgres, workers and the dashboard, ingests ./sources.list into ./corpus, and schedules
# it for every night.
#
# This only ingests it once, and exits as the finalizer does:
#
#     docker compose up --scale worker=4 --exit-code-from finalizer finalizer
#
# docs/deploy.md lists the variables.

x-database: &database
  DATABASE_URL: postgres://pgtrawl@postgres/pgtrawl
  PGPASSWORD: ${POSTGRES_PASSWORD:-pgtrawl}

x-worker-environment: &worker-environment
  <<: *database
  PGTRAWL_CONCURRENCY:
  PGTRAWL_BROWSER_NO_SANDBOX:
  PGTRAWL_WEBHOOK_SECRET:
  WEBHOOK_URL:
  GIT_HOST:
  GIT_USERNAME:
  GIT_TOKEN:
  SSO_LOGIN_HOSTS:
  SSO_USERNAME:
  SSO_PASSWORD:

x-pgtrawl: &pgtrawl
  build:
    context: .
    target: ${BUILD_TARGET:-release}
    args:
      # An argument without a value is the variable of that name, or else the Dockerfile's default.
      - BASE_IMAGE
      - RUST_IMAGE
  # Reaps what git and Chromium leave behind.
  init: true
  environment: *database
  depends_on:
    postgres:
      condition: service_healthy

# These start as root only to become the owner of the list.
x-as-list-owner: &as-list-owner
  user: root
  working_dir: /in
  entrypoint: [run-as-owner, sources.list, pgtrawl]

x-mounts:
  - &list
    type: bind
    source: ${SOURCES:-./sources.list}
    target: /in/sources.list
    read_only: true
  - &settings
    type: bind
    source: ${SETTINGS:-/dev/null}
    target: /in/pgtrawl.toml
    read_only: true

services:
  postgres:
    image: ${POSTGRES_IMAGE:-postgres:17-bookworm}
    environment:
      # The image for Postgres 18 has another default, and refuses to start with an unused volume here.
      PGDATA: /var/lib/postgresql/data
      POSTGRES_USER: pgtrawl
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-pgtrawl}
    volumes:
      - database:/var/lib/postgresql/data
    shm_size: 256m
    healthcheck:
      # Over TCP, since the server that initialises the volume listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=pgtrawl]
      interval: 2s
      retries: 60
    restart: unless-stopped

  # Stores the schedule, and exits.
  schedule:
    <<: [*pgtrawl, *as-list-owner]
    command: [schedule, sources.list]
    environment:
      <<: *database
      PGTRAWL_CRON: ${CRON-0 2 * * *}
      PGTRAWL_TIME_ZONE: ${TIME_ZONE:-}
      PGTRAWL_WEBHOOK: ${WEBHOOK:-}
    volumes: [*list, *settings]

  fleet:
    <<: *pgtrawl
    command: [worker]
    environment: *worker-environment
    deploy:
      replicas: ${WORKERS:-2}
    restart: unless-stopped

  enqueuer:
    <<: [*pgtrawl, *as-list-owner]
    command: [enqueue, sources.list]
    volumes: [*list, *settings]

  worker:
    <<: *pgtrawl
    command: [worker, --until-idle]
    environment: *worker-environment
    depends_on:
      enqueuer:
        condition: service_completed_successfully
    restart: on-failure

  finalizer:
    <<: [*pgtrawl, *as-list-owner]
    command: [finalize, --wait, --out, /out]
    volumes: [*list, *settings, "${OUT:-./corpus}:/out"]
    depends_on:
      enqueuer:
        condition: service_completed_successfully
      worker:
        condition: service_started

  serve:
    <<: *pgtrawl
    command: [serve, --listen, "0.0.0.0:8080"]
    # The dashboard has no login.
    ports: ["127.0.0.1:${DASHBOARD_PORT:-8080}:8080"]
    restart: unless-stopped

volumes:
  database:
