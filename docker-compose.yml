# Muster with each service in a container of its own, and one workload to look at.
#
#   docker compose up --build --wait
#   docker compose exec gateway muster watch
#
# Nothing here has credentials, so ports are published on 127.0.0.1 only.
name: muster

x-muster: &muster
  build: .
  # Reaps what an agent's exec checks leave behind, and passes on signals.
  init: true
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  environment:
    MUSTER_NATS_URL: nats://nats:4222
    MUSTER_HOST: 0.0.0.0
    MUSTER_INSECURE_NO_AUTH: 'true'
    MUSTER_PORT: '7400'
  depends_on:
    nats: { condition: service_healthy }
  healthcheck: &healthcheck
    test: [CMD, node, -e, "fetch('http://127.0.0.1:7400/healthz/ready').then((r) => process.exit(r.ok ? 0 : 1))"]
    interval: 5s
    timeout: 5s
    start_period: 30s

services:
  nats:
    image: nats:2.10.27-alpine
    command: [--config, /etc/nats/muster.conf]
    restart: unless-stopped
    ports: ['127.0.0.1:4222:4222']
    volumes:
      - ./deploy/compose/nats.conf:/etc/nats/muster.conf:ro
      - nats:/data
    healthcheck:
      <<: *healthcheck
      test: [CMD, wget, -q, -O, /dev/null, 'http://127.0.0.1:8222/healthz']
      interval: 2s

  registration:
    <<: *muster
    command: [serve, registration]

  health-aggregation:
    <<: *muster
    command: [serve, health-aggregation]

  membership:
    <<: *muster
    command: [serve, membership]

  remediation:
    <<: *muster
    command: [serve, remediation]

  gateway:
    <<: *muster
    # A published port arrives from beyond the container's loopback.
    command: [serve, gateway, --allowed-hosts, gateway]
    ports: ['127.0.0.1:7400:7400']

  # The demo: an HTTP server that fails now and then, and the agent that checks it.
  web:
    <<: *muster
    entrypoint: [node, /opt/muster/dist/demo-server.js]
    command: [--host, 0.0.0.0, --port, '8080', --flaky]
    environment: {}
    depends_on: {}
    healthcheck:
      <<: *healthcheck
      test: [CMD, node, -e, "fetch('http://127.0.0.1:8080/').then((r) => process.exit(r.ok ? 0 : 1))"]

  agent:
    <<: *muster
    command: [agent, --config, /etc/muster/agent.yaml, --data-dir, /var/lib/muster]
    depends_on:
      nats: { condition: service_healthy }
      web: { condition: service_started }
    volumes:
      - ./deploy/compose/agent.yaml:/etc/muster/agent.yaml:ro
      - agent:/var/lib/muster

volumes:
  nats:
  agent:
