apiVersion: muster.dev/v1
kind: WorkloadGroup
metadata: { name: web }
spec:
  template: { service: web, ports: { http: 8080 }, labels: { app: web } }
  checks:
    - { name: ready, httpGet: { path: /ready, port: http }, periodSeconds: 0.5, failureThreshold: 2 }
    - { name: alive, role: liveness, tcpSocket: { port: http }, periodSeconds: 1, failureThreshold: 3 }
---
apiVersion: muster.dev/v1
kind: WorkloadGroup
metadata: { name: api }
spec:
  template: { service: api, ports: { http: 8080 }, labels: { app: api } }
  checks:
    - { name: ready, httpGet: { path: /ready, port: http }, periodSeconds: 0.5, failureThreshold: 2 }
    - { name: alive, role: liveness, tcpSocket: { port: http }, periodSeconds: 1, failureThreshold: 3 }
---
apiVersion: muster.dev/v1
kind: RemediationPolicy
metadata: { name: restart-dead }
spec:
  selector: { matchExpressions: [{ key: app, operator: In, values: [web, api] }] }
  unhealthyConditions:
    - { type: Live, status: 'False', timeout: 2s }
  # A crash comes later than this, so each is a first attempt and the policy never gives up.
  stableAfter: 5s
  steps:
    - { agent: { action: restart }, timeout: 20s }
