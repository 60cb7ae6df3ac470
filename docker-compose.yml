# Muster with credentials, each service in a container of its own, and a demo. See docs/deploying.md.
#
#   docker compose up --wait
#   docker compose run --rm muster watch
#   docker compose run --rm admin-token
name: muster

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']

x-muster: &muster
  <<: *confined
  image: muster/muster
  # The images are built here. Those of the same names in a registry are someone else's.
  pull_policy: never
  # Passes on signals, and reaps what HAProxy and an agent's actions leave behind.
  init: true

x-service: &service
  <<: *muster
  restart: unless-stopped
  environment: &environment
    MUSTER_NATS_URL: nats://nats:4222
    MUSTER_CREDENTIALS: /etc/muster/credentials.json
  depends_on:
    nats: { condition: service_healthy }

x-healthcheck: &healthcheck
  interval: 3s
  timeout: 5s
  start_period: 1m

services:
  # Runs once, and is the only container that sees more than its own credentials. It is root to hand them over.
  credentials:
    <<: *muster
    build: { target: muster, context: . }
    entrypoint: [bash, /compose/credentials.sh]
    user: root
    cap_add: [CHOWN, DAC_OVERRIDE, FOWNER]
    network_mode: none
    environment:
      MUSTER_CLUSTER: ${MUSTER_CLUSTER:-local}
    tmpfs: [/tmp]
    volumes:
      - ./deploy/compose:/compose:ro
      - store:/store
      - admin:/volumes/admin
      - nats:/volumes/nats
      - gateway:/volumes/gateway
      - registration:/volumes/registration
      - health-aggregation:/volumes/health-aggregation
      - membership:/volumes/membership
      - remediation:/volumes/remediation
      - auth:/volumes/auth
      - router:/volumes/router
      - dns:/volumes/dns
      - consul-api:/volumes/consul-api
      - xds:/volumes/xds
      - incidents:/volumes/incidents
      - notifier:/volumes/notifier
      - prober:/volumes/prober
      - kube-bridge:/volumes/kube-bridge
      - consul-bridge:/volumes/consul-bridge
      - demo:/volumes/demo

  nats:
    <<: *confined
    image: nats:2.15.1-alpine
    command: [--config, /etc/muster/nats.conf, --store_dir, /data]
    user: '1000:1000'
    restart: unless-stopped
    healthcheck: { <<: *healthcheck, test: [CMD, wget, -q, -O, /dev/null, 'http://127.0.0.1:8222/healthz'] }
    volumes: ['nats:/etc/muster:ro', 'store:/data']
    ports: ['127.0.0.1:${MUSTER_NATS_PORT:-4222}:4222']
    # Changing this has Compose replace the container, which then reads its upgraded configuration.
    labels: { dev.muster.layout: '3' }
    depends_on:
      credentials: { condition: service_completed_successfully, restart: true }

  gateway:
    <<: *service
    image: muster/gateway
    build: { target: gateway, context: . }
    healthcheck: { <<: *healthcheck, test: [CMD, muster-ready, '7400'] }
    volumes: ['gateway:/etc/muster:ro']
    environment:
      <<: *environment
      # Plain HTTP does not leave this machine, as the port is on loopback. To publish it beyond, put a TLS proxy in front.
      MUSTER_BEHIND_TLS_PROXY: 'true'
    ports: ['127.0.0.1:${MUSTER_GATEWAY_PORT:-7400}:7400']

  registration:
    <<: *service
    image: muster/registration
    build: { target: registration, context: . }
    healthcheck: { <<: *healthcheck, test: [CMD, muster-ready, '7401'] }
    volumes: ['registration:/etc/muster:ro']

  health-aggregation:
    <<: *service
    image: muster/health-aggregation
    build: { target: health-aggregation, context: . }
    healthcheck: { <<: *healthcheck, test: [CMD, muster-ready, '7402'] }
    volumes: ['health-aggregation:/etc/muster:ro']

  membership:
    <<: *service
    image: muster/membership
    build: { target: membership, context: . }
    healthcheck: { <<: *healthcheck, test: [CMD, muster-ready, '7403'] }
    volumes: ['membership:/etc/muster:ro']

  remediation:
    <<: *service
    image: muster/remediation
    build: { target: remediation, context: . }
    healthcheck: { <<: *healthcheck, test: [CMD, muster-ready, '7404'] }
    volumes: ['remediation:/etc/muster:ro']

  auth:
    <<: *service
    image: muster/auth
    build: { target: auth, context: . }
    healthcheck: { <<: *healthcheck, test: [CMD, muster-ready, '7407'] }
    volumes: ['auth:/etc/muster:ro']

  router:
    <<: *service
    image: muster/router
    build: { target: router, context: . }
    healthcheck: { <<: *healthcheck, test: [CMD, muster-ready, '7408'] }
    volumes: ['router:/etc/muster:ro']
    environment:
      <<: *environment
      # No load balancer is in front of it that would need time to notice.
      MUSTER_GRACEFUL_SHUTDOWN_DELAY: 0s
      MUSTER_MAX_SHUTDOWN_TIMEOUT: 5s
    ports: ['127.0.0.1:${MUSTER_ROUTER_PORT:-7480}:7480']
    tmpfs: [/tmp]

  dns:
    <<: *service
    image: muster/dns
    build: { target: dns, context: . }
    healthcheck: { <<: *healthcheck, test: [CMD, muster-ready, '7409'] }
    volumes: ['dns:/etc/muster:ro']
    ports: ['127.0.0.1:${MUSTER_DNS_PORT:-7453}:7453/udp', '127.0.0.1:${MUSTER_DNS_PORT:-7453}:7453/tcp']

  consul-api:
    <<: *service
    image: muster/consul-api
    build: { target: consul-api, context: . }
    healthcheck: { <<: *healthcheck, test: [CMD, muster-ready, '8500'] }
    volumes: ['consul-api:/etc/muster:ro']
    environment: &plain-on-loopback
      <<: *environment
      # As for the gateway.
      MUSTER_BEHIND_TLS_PROXY: 'true'
    ports: ['127.0.0.1:${MUSTER_CONSUL_PORT:-8500}:8500']
    profiles: [consul-api]

  xds:
    <<: *service
    image: muster/xds
    build: { target: xds, context: . }
    healthcheck: { <<: *healthcheck, test: [CMD, muster-ready, '7415'] }
    volumes: ['xds:/etc/muster:ro']
    environment: *plain-on-loopback
    ports: ['127.0.0.1:${MUSTER_XDS_PORT:-7416}:7416']
    profiles: [xds]

  incidents:
    <<: *service
    image: muster/incidents
    build: { target: incidents, context: . }
    healthcheck: { <<: *healthcheck, test: [CMD, muster-ready, '7414'] }
    volumes: ['incidents:/etc/muster:ro']

  notifier:
    <<: *service
    image: muster/notifier
    build: { target: notifier, context: . }
    healthcheck: { <<: *healthcheck, test: [CMD, muster-ready, '7411'] }
    volumes: ['notifier:/etc/muster:ro']

  prober:
    <<: *service
    image: muster/prober
    build: { target: prober, context: . }
    healthcheck: { <<: *healthcheck, test: [CMD, muster-ready, '7413'] }
    volumes: ['prober:/etc/muster:ro']
    environment:
      <<: *environment
      MUSTER_ALLOW: ${MUSTER_ALLOW:-public}

  kube-bridge:
    <<: *service
    image: muster/kube-bridge
    build: { target: kube-bridge, context: . }
    healthcheck: { <<: *healthcheck, test: [CMD, muster-ready, '7405'] }
    volumes:
      - kube-bridge:/etc/muster:ro
      - type: bind
        source: ${MUSTER_KUBECONFIG:-./kubeconfig}
        target: /etc/kubeconfig
        read_only: true
        bind: { create_host_path: false }
    environment:
      <<: *environment
      MUSTER_CLUSTER: ${MUSTER_CLUSTER:-local}
      MUSTER_CREDENTIALS: /etc/muster/${MUSTER_CLUSTER:-local}.json
      MUSTER_KUBECONFIG: /etc/kubeconfig
    profiles: [kubernetes]

  consul-bridge:
    <<: *service
    image: muster/consul-bridge
    build: { target: consul-bridge, context: . }
    healthcheck: { <<: *healthcheck, test: [CMD, muster-ready, '7406'] }
    volumes: ['consul-bridge:/etc/muster:ro']
    environment:
      <<: *environment
      MUSTER_CLUSTER: ${MUSTER_CLUSTER:-local}
      MUSTER_CREDENTIALS: /etc/muster/${MUSTER_CLUSTER:-local}.json
      CONSUL_HTTP_ADDR:
      CONSUL_HTTP_TOKEN:
    profiles: [consul]

  demo-setup:
    <<: *muster
    entrypoint: [bash, /compose/demo-setup.sh]
    environment: { MUSTER_URL: 'http://gateway:7400' }
    volumes: ['./deploy/compose:/compose:ro', 'admin:/etc/muster:ro', 'demo:/demo']
    depends_on:
      gateway: { condition: service_healthy }
      registration: { condition: service_healthy }
      remediation: { condition: service_healthy }
      auth: { condition: service_healthy }

  # An agent and three servers: web-2 fails now and then, and api-1 crashes and is repaired.
  demo:
    <<: *muster
    entrypoint: [bash, /compose/demo-host.sh]
    restart: unless-stopped
    healthcheck: { <<: *healthcheck, test: [CMD, muster-ready, '7410'] }
    volumes: ['./deploy/compose:/compose:ro', 'demo:/etc/muster:ro', 'demo-data:/var/lib/muster']
    tmpfs: [/tmp]
    depends_on:
      demo-setup: { condition: service_completed_successfully }

  # These two are for `docker compose run`. The first is the command line, as the admin.
  muster:
    <<: *muster
    entrypoint: [bash, -c, 'MUSTER_TOKEN=$$(</etc/muster/token) exec muster "$$@"', muster]
    environment:
      MUSTER_URL: http://gateway:7400
      # For backup and restore.
      MUSTER_NATS_URL: nats://nats:4222
      MUSTER_CREDENTIALS: /etc/muster/credentials.json
    volumes: ['admin:/etc/muster:ro']
    profiles: [tools]

  admin-token:
    <<: *muster
    entrypoint: [cat, /etc/muster/token]
    network_mode: none
    volumes: ['admin:/etc/muster:ro']
    profiles: [tools]

volumes:
  store:
  demo-data:
  # Credentials
  admin:
  nats:
  gateway:
  registration:
  health-aggregation:
  membership:
  remediation:
  auth:
  router:
  dns:
  consul-api:
  xds:
  incidents:
  notifier:
  prober:
  kube-bridge:
  consul-bridge:
  demo:
