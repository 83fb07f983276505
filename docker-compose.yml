# docs/guides/operator.md says how to start this, and how to put HTTPS in front.
x-lexmed: &lexmed
  build: .
  environment: &environment
    LEXMED_HOSTS: ${LEXMED_HOSTS:?Set LEXMED_HOSTS to the site's host name}
    LEXMED_SECRET_KEY: ${LEXMED_SECRET_KEY:?Set LEXMED_SECRET_KEY, for example from openssl rand -hex 32}
    LEXMED_TIME_ZONE: ${LEXMED_TIME_ZONE:-UTC}
    LEXMED_LANGUAGE: ${LEXMED_LANGUAGE:-en}
    LEXMED_WEB_PROCESSES: ${LEXMED_WEB_PROCESSES:-2}
    LEXMED_WORKER_PROCESSES: ${LEXMED_WORKER_PROCESSES:-2}
    LEXMED_JOB_LEASE: ${LEXMED_JOB_LEASE:-30}
    LEXMED_LISTEN: 0.0.0.0
    LEXMED_PORT: "8000"
    DATABASE_URL: postgres://lexmed:${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD, for example from openssl rand -hex 32}@postgres/lexmed
    BROKER_URL: redis://redis:6379/0
  networks: [inside]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  setup:
    <<: *lexmed
    command: [lexmed, setup]
    depends_on:
      postgres: { condition: service_healthy }

  web:
    <<: *lexmed
    command: [lexmed, web]
    environment:
      <<: *environment
      LEXMED_OIDC_ISSUER: ${LEXMED_OIDC_ISSUER:-}
      LEXMED_OIDC_CLIENT_ID: ${LEXMED_OIDC_CLIENT_ID:-}
      LEXMED_OIDC_CLIENT_SECRET: ${LEXMED_OIDC_CLIENT_SECRET:-}
      LEXMED_OIDC_ROLES: ${LEXMED_OIDC_ROLES:-}
      LEXMED_OIDC_CLAIM: ${LEXMED_OIDC_CLAIM:-}
      LEXMED_OIDC_NAME: ${LEXMED_OIDC_NAME:-}
      LEXMED_OIDC_SCOPE: ${LEXMED_OIDC_SCOPE:-}
      LEXMED_RECORD_SYSTEMS: /etc/lexmed/record-systems.toml
      # For the requests to record systems and to the provider of single sign-on.
      REQUESTS_CA_BUNDLE: ${REQUESTS_CA_BUNDLE:-}
      HTTPS_PROXY: ${HTTPS_PROXY:-}
      NO_PROXY: ${NO_PROXY:-}
      https_proxy:
      no_proxy:
    volumes:
      # An empty file lists no record system.
      - ${LEXMED_RECORD_SYSTEMS:-/dev/null}:/etc/lexmed/record-systems.toml:ro
      # The certificates have the same path inside as outside, so that one variable names both.
      - ${REQUESTS_CA_BUNDLE:-/dev/null}:${REQUESTS_CA_BUNDLE:-/etc/lexmed/no-certificates}:ro
    restart: unless-stopped
    networks: [inside, outside]
    # Only a proxy on this host can reach it.
    ports: ["127.0.0.1:8000:8000"]
    depends_on:
      setup: { condition: service_completed_successfully }
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - >-
          import http.client, os; site = http.client.HTTPConnection('127.0.0.1', int(os.environ['LEXMED_PORT']));
          site.request('GET', '/readyz'); raise SystemExit(site.getresponse().status != 200)
      interval: 15s
      timeout: 15s
      start_period: 60s

  worker:
    <<: *lexmed
    command: [lexmed, worker]
    restart: unless-stopped
    depends_on:
      setup: { condition: service_completed_successfully }
      redis: { condition: service_healthy }
    healthcheck:
      test: [CMD-SHELL, "celery --app lexmed.celery inspect ping --timeout 5 --destination celery@$$(uname -n)"]
      interval: 60s
      timeout: 30s
      start_period: 60s

  postgres:
    image: postgres:15
    restart: unless-stopped
    # By default PostgreSQL logs a failed statement with its values, which may be a patient's.
    # It also assumes a spinning disk, and then reads whole tables where an index would do.
    command: [postgres, -c, log_min_error_statement=panic, -c, log_error_verbosity=terse, -c, random_page_cost=1.1]
    environment:
      POSTGRES_USER: lexmed
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD, for example from openssl rand -hex 32}
    networks: [inside]
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, lexmed]
      interval: 5s
      retries: 12

  redis:
    image: redis:7
    restart: unless-stopped
    user: redis
    # It carries only the numbers of jobs, and lost ones are sent again, so it keeps nothing.
    command: [redis-server, --save, "", --appendonly, "no"]
    networks: [inside]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s
      retries: 12

networks:
  inside: { internal: true }
  outside: {}

volumes:
  database: {}
