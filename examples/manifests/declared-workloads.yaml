# An agent whose file says `workload: db-1` runs these checks. Until then the workload is unknown.
apiVersion: muster.dev/v1
kind: Workload
metadata:
  name: db-1
  labels: { app: db }
spec:
  service: db
  address: 192.0.2.20
  ports: { postgres: 5432, admin: 8008 }
  locality: eu-west/a
  failOpen: false
  checks:
    - name: up
      tcpSocket: { host: 127.0.0.1, port: postgres }
      periodSeconds: 1
    # Sets the tag while it passes, and leaves the state alone.
    - name: leader
      setsTag: primary
      httpGet: { host: 127.0.0.1, path: /primary, port: admin }
      periodSeconds: 1
      failureThreshold: 1
---
# The application sets this check's result itself, at least every 30 seconds.
apiVersion: muster.dev/v1
kind: Workload
metadata:
  name: mailer-1
spec:
  service: mailer
  address: 192.0.2.21
  checks:
    - { name: working, ttl: 30s }
---
# With no checks, it needs no agent and is always healthy.
apiVersion: muster.dev/v1
kind: Workload
metadata:
  name: payments
spec:
  service: payments
  address: payments.example.com
  ports: { https: 443 }
