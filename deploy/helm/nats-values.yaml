# Values for version 1.0 or later of the official NATS chart, installed as the release "nats". See docs/helm.md.
config:
  merge:
    # The accounts and the clients' TLS, from `muster init`. It sorts first, so the chart's own jetstream block wins.
    00$include: ../muster/nats.conf
  jetstream:
    enabled: true
    fileStore:
      pvc: { size: 10Gi }
    merge: { sync_interval: always, limits: { batch: { max_msgs: 4000 } } }
  cluster:
    enabled: true
    replicas: 3
    merge:
      # Muster's clients leave a server that no longer lists its peers. With the chart's default, they could not tell.
      no_advertise: false
      # A silent peer is given up well inside an agent's lease.
      ping_interval: 1s
      ping_max: 2
      # Accounts do not guard the servers' own port, so a peer must show a certificate that is for nothing else.
      tls:
        cert_file: /etc/muster/route.crt
        key_file: /etc/muster/route.key
        ca_file: /etc/muster/route-ca.crt

container:
  patch:
    - { op: add, path: /volumeMounts/-, value: { name: muster, mountPath: /etc/muster, readOnly: true } }

podTemplate:
  patch:
    - { op: add, path: /spec/volumes/-, value: { name: muster, secret: { secretName: muster-nats } } }
  topologySpreadConstraints:
    kubernetes.io/hostname: { maxSkew: 1, whenUnsatisfiable: ScheduleAnyway }

# It would have no credentials.
natsBox:
  enabled: false
