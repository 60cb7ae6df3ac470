# See docs/helm.md.

image:
  # Where you pushed the images: each is REGISTRY/muster/SERVICE. Without one nothing is pulled, and the nodes must have
  # the images, since those of the same names in a public registry are someone else's.
  registry: ''
  pullPolicy: IfNotPresent
  # Names of Secrets.
  pullSecrets: []

nats:
  # The servers, with commas between. Their names must be among the --hosts of `muster init`.
  url: nats://nats:4222
  # On how many NATS servers the store is kept, if not on 3 of a cluster.
  replicas: null

# The bridges' name for this cluster. It marks what they own. A second cluster with the same name is refused.
# It must be among the --clusters of `muster init`.
cluster: local

# For every service. Each of these can also be given under the service's name, which wins.
defaults:
  enabled: true
  replicas: 2
  # The image's. By default the chart's appVersion.
  tag: ''
  # The Secret with the service's folder from `muster init`. By default RELEASE-SERVICE.
  secretName: ''
  # Further flags, such as [--log-level=debug].
  args: []
  # These three are as in a pod.
  env: []
  volumes: []
  volumeMounts: []
  # Most services hold the fleet in memory, so a large one needs a higher limit.
  resources:
    requests: { cpu: 50m, memory: 128Mi }
    limits: { memory: 1Gi }
  # How many pods a drain may take at once. A service with one replica has no budget.
  maxUnavailable: 1
  terminationGracePeriodSeconds: 30
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  # By default, a service's pods prefer different nodes.
  affinity: {}
  priorityClassName: ''

services:
  gateway:
    # Serve HTTPS with tls.crt and tls.key of its Secret. With false, a proxy in front of it must provide TLS.
    tls: true
    service: { type: ClusterIP, annotations: {} }
  registration: {}
  health-aggregation: {}
  membership: {}
  remediation: {}
  auth: {}
  incidents: {}
  notifier: {}
  prober:
    # It must be among the --locations of `muster init`.
    location: local
    # The networks that it may connect to. "public" is the internet.
    allow: [public]
  kube-bridge: {}
  consul-bridge:
    # Give it CONSUL_HTTP_ADDR in env.
    enabled: false
  router:
    enabled: false
    # Each is PORT=NAMESPACE/SERVICE[:PORT_NAME][@TAG], and its port is added to the Service.
    tcp: []
    service: { type: ClusterIP, annotations: {} }
    # It goes on serving for 45 s after SIGTERM, and open connections then get 30 s.
    terminationGracePeriodSeconds: 80
  dns:
    enabled: false
    service: { type: ClusterIP, annotations: {} }
  consul-api:
    enabled: false
    # As for the gateway.
    tls: true
    service: { type: ClusterIP, annotations: {} }
  xds:
    enabled: false
    tls: true
    service: { type: ClusterIP, annotations: {} }

# What kube-bridge may do. As it stands, it only reads.
kubernetes:
  adapters: [all]
  # Adapters that may write to objects annotated muster.dev/manage, and to Muster's own.
  allowWrites: []
  # Adapters that write to all their objects.
  manage: []
  # Where the bridge may get Secrets: the namespaces of Cluster API's Clusters, and of Webhooks with a secretRef.
  secretNamespaces: []
  # The ClusterRoles that maistra may bind in members' namespaces: those of the control planes' RoleBindings.
  bindRoles: []
  # Install Muster's kinds, and let the resources adapter write their status. Uninstalling leaves them.
  crds: false
  admission:
    enabled: false
    # A Secret with tls.crt and tls.key for RELEASE-kube-bridge.NAMESPACE.svc. Without one, the chart makes it.
    secretName: ''
    # The PEM of whoever signed that, unless an annotation has something else inject it.
    ca: ''
    annotations: {}

monitoring:
  # A PodMonitor and a PrometheusRule, for the Prometheus Operator.
  prometheusOperator: false
  # A ConfigMap for Grafana's sidecar.
  dashboard: false
  # For those three, so that they are selected.
  labels: {}
