# The clustered layout on one machine: three NATS servers, and two replicas of each service. See docs/operating.md.
#
#   docker compose -f docker-compose.yml -f docker-compose.cluster.yml up --wait
name: muster-cluster

x-doubled: &doubled
  deploy: { replicas: 2 }
  # Each check starts a process, and so many would keep a small machine busy.
  healthcheck: { interval: 10s, start_period: 3m }
  environment:
    MUSTER_NATS_URL: &servers nats://nats:4222,nats://nats-2:4222,nats://nats-3:4222

x-peer: &peer
  extends: { file: docker-compose.yml, service: nats }
  ports: !reset []

services:
  credentials:
    command: [--nats-cluster, 'nats,nats-2,nats-3']
    volumes: ['store-2:/store-2', 'store-3:/store-3']

  nats:
    command: [--config, /etc/muster/nats.conf, --store_dir, /data, --name, nats]
  nats-2:
    <<: *peer
    command: [--config, /etc/muster/nats.conf, --store_dir, /data, --name, nats-2]
    volumes: ['store-2:/data']
  nats-3:
    <<: *peer
    command: [--config, /etc/muster/nats.conf, --store_dir, /data, --name, nats-3]
    volumes: ['store-3:/data']

  registration: *doubled
  health-aggregation: *doubled
  membership: *doubled
  remediation: *doubled
  auth: *doubled
  incidents: *doubled
  notifier: *doubled
  prober: *doubled
  kube-bridge: *doubled
  consul-bridge: *doubled

  # Each replica gets one port of the range.
  gateway:
    <<: *doubled
    ports: !override ['127.0.0.1:${MUSTER_GATEWAY_PORT:-7400-7401}:7400']
  router:
    <<: *doubled
    ports: !override ['127.0.0.1:${MUSTER_ROUTER_PORT:-7480-7481}:7480']
  dns:
    <<: *doubled
    ports: !override
      - 127.0.0.1:${MUSTER_DNS_PORT:-7453-7454}:7453/udp
      - 127.0.0.1:${MUSTER_DNS_PORT:-7453-7454}:7453/tcp
  consul-api:
    <<: *doubled
    ports: !override ['127.0.0.1:${MUSTER_CONSUL_PORT:-8500-8501}:8500']
  xds:
    <<: *doubled
    ports: !override ['127.0.0.1:${MUSTER_XDS_PORT:-7416-7417}:7416']

  demo:
    environment: { MUSTER_NATS_URL: *servers }

volumes:
  store-2:
  store-3:
