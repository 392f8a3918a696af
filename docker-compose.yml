# docker compose up                      trains on the demo text and serves it as `words`
# CORPUS=./my-folder docker compose up   trains on your folder and serves it as `my-words`
name: wordkin

x-wordkin: &wordkin
  build: .
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  trainer:
    <<: *wordkin
    command: train /${CORPUS:+my-}text --out /models/${CORPUS:+my-}words --if-changed ${TRAIN_OPTIONS:-}
    network_mode: none
    healthcheck:
      disable: true
    volumes:
      - models:/models
      - ${CORPUS:-nothing}:/my-text:ro

  service:
    <<: *wordkin
    # The port is published on loopback alone. A key, if one is set, is still required.
    command: serve /models/${CORPUS:+my-}words --no-auth
    depends_on:
      trainer:
        condition: service_completed_successfully
    environment:
      WORDKIN_API_KEY: ${WORDKIN_API_KEY:-}
      WORDKIN_READ_ONLY_KEYS: ${WORDKIN_READ_ONLY_KEYS:-}
      WORDKIN_CORS_ORIGINS: ${WORDKIN_CORS_ORIGINS:-}
      WORDKIN_ALLOWED_HOSTS: service
    ports:
      - 127.0.0.1:${PORT:-8000}:8000
    volumes:
      - models:/models:ro
      - collections:/collections
    stop_grace_period: 2m
    restart: unless-stopped

volumes:
  models:
  collections:
  nothing:
