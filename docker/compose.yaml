# A MariaDB primary, two replicas, and the gateway in front of the replicas. For trials and tests
# only: its password is public, and nothing in it uses TLS.
#   docker compose up gateway
#   docker compose run tests

x-password: &password a-long-secret-for-tests-only

x-server: &server
  image: mariadb:10.11
  environment:
    MARIADB_ROOT_PASSWORD: *password
  healthcheck:
    test: [CMD, healthcheck.sh, --connect, --innodb_initialized]
    interval: 2s
    retries: 60

x-build: &build
  context: ..
  dockerfile: docker/Dockerfile
  args:
    BASE: ${BASE:-debian:12-slim}

services:
  primary:
    <<: *server
    command: --server-id=1 --log-bin=binlog --max-connections=1000 --skip-name-resolve
  replica1:
    <<: *server
    command: --server-id=2 --read-only --relay-log=relay
  replica2:
    <<: *server
    command: --server-id=3 --read-only --relay-log=relay

  setup:
    build: { <<: *build, target: tests }
    command: /usr/bin/python3 docker/prepare.py
    environment:
      CLUSTER: >-
        mariadb://root:a-long-secret-for-tests-only@primary
        mariadb://root:a-long-secret-for-tests-only@replica1
        mariadb://root:a-long-secret-for-tests-only@replica2
      SHOP_PASSWORD: *password
    depends_on:
      primary: { condition: service_healthy }
      replica1: { condition: service_healthy }
      replica2: { condition: service_healthy }

  gateway:
    build: { <<: *build, target: runtime }
    environment:
      SHOP_PASSWORD: *password
      HELPDESK_PASSWORD: *password
    ports: ["127.0.0.1:4406:4406", "127.0.0.1:4480:4480"]
    volumes: ["./readgate.conf:/etc/readgate/readgate.conf:ro", "audit:/var/lib/readgate"]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    depends_on:
      setup: { condition: service_completed_successfully }

  tests:
    build: { <<: *build, target: tests }
    profiles: [tests]
    # One worker, since the tests share this server's general log.
    command: ./dev test --numprocesses=0
    # In the primary's network, the tests reach it on loopback, where it needs no TLS.
    network_mode: service:primary
    environment:
      READGATE_TEST_SERVERS: mariadb://root:a-long-secret-for-tests-only@127.0.0.1
      READGATE_TEST_GATEWAY: gateway:4406
    depends_on: [gateway]

volumes:
  audit:
