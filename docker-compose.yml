# docker compose up                      trains on the demo text and serves it as `words`
# CORPUS=./my-folder docker compose up   trains on your folder and serves it as `my-words`
# TEACHER=Xenova/all-MiniLM-L6-v2 docker compose up    does either with a teacher
# docker compose up balancer             serves from two replicas on PostgreSQL: the profile `replicas`
name: wordkin

x-wordkin: &wordkin
  build:
    context: .
    args:
      PACKAGES: ${PACKAGES:-}
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  # It has the network and not the text. The trainer has the text and no network, and cannot write where this can read.
  download:
    <<: *wordkin
    command: ${TEACHER:+download} ${TEACHER:---version}
    environment:
      HF_HOME: /teachers
      HF_TOKEN: ${HF_TOKEN:-}
    healthcheck:
      disable: true
    volumes:
      - teachers:/teachers

  trainer:
    <<: *wordkin
    command: train /${CORPUS:+my-}text --out /models/${CORPUS:+my-}words --if-changed
      ${TEACHER:+--teacher} ${TEACHER:-} ${TRAIN_OPTIONS:-}
    depends_on:
      download:
        condition: service_completed_successfully
    environment:
      HF_HOME: /teachers
      XDG_CACHE_HOME: /cache
    network_mode: none
    healthcheck:
      disable: true
    volumes:
      - models:/models
      - teachers:/teachers:ro
      - cache:/cache
      - ${CORPUS:-nothing}:/my-text:ro

  service: &service
    <<: *wordkin
    # The port is published on loopback alone. A key, if one is set, is still required.
    command: serve /models/${CORPUS:+my-}words --no-auth
    depends_on:
      trainer:
        condition: service_completed_successfully
    environment: &environment
      WORDKIN_API_KEY: ${WORDKIN_API_KEY:-}
      WORDKIN_READ_ONLY_KEYS: ${WORDKIN_READ_ONLY_KEYS:-}
      WORDKIN_CORS_ORIGINS: ${WORDKIN_CORS_ORIGINS:-}
      WORDKIN_ALLOWED_HOSTS: service,balancer
    ports:
      - 127.0.0.1:${PORT:-8000}:8000
    volumes:
      - models:/models:ro
      - collections:/collections
    stop_grace_period: 2m
    restart: unless-stopped

  postgres:
    profiles: [replicas]
    # Any PostgreSQL will do for a new volume. Converting one that wordkin 0.2.0 wrote needs pgvector.
    image: pgvector/pgvector:pg18
    # With no network it needs no password: only containers that mount its socket can reach it.
    network_mode: none
    environment:
      POSTGRES_USER: wordkin
      POSTGRES_HOST_AUTH_METHOD: trust
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, wordkin]
      interval: 2s
      retries: 30
    volumes:
      - database:/var/lib/postgresql
      - socket:/var/run/postgresql
    restart: unless-stopped

  replica:
    <<: *service
    profiles: [replicas]
    deploy:
      replicas: 2
    depends_on:
      trainer:
        condition: service_completed_successfully
      postgres:
        condition: service_healthy
    environment:
      <<: *environment
      WORDKIN_STORE: postgresql://wordkin@/wordkin?host=/socket
      # The index goes there, and /tmp is memory.
      XDG_CACHE_HOME: /collections/cache
    ports: []
    volumes:
      - models:/models:ro
      - socket:/socket

  balancer:
    profiles: [replicas]
    image: nginxinc/nginx-unprivileged:1.28-alpine
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    depends_on:
      replica:
        condition: service_healthy
    ports:
      - 127.0.0.1:${BALANCER_PORT:-8080}:8080
    volumes:
      - ./docker/nginx.conf:/etc/nginx/nginx.conf:ro
    restart: unless-stopped

volumes:
  models:
  teachers:
  cache:
  database:
  socket:
  collections:
  nothing:
