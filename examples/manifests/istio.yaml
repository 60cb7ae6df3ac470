# Istio's resources apply as they are.
apiVersion: networking.istio.io/v1
kind: WorkloadGroup
metadata:
  name: catalog
spec:
  metadata:
    labels: { app: catalog }
  template:
    ports: { http: 9080 }
  probe:
    httpGet: { path: /health, port: 9080 }
    periodSeconds: 2
---
apiVersion: networking.istio.io/v1
kind: WorkloadEntry
metadata:
  name: billing-1
  annotations:
    # It gets no traffic until its agent reports that it is healthy.
    proxy.istio.io/health-checks-enabled: 'true'
spec:
  address: 192.0.2.30
  ports: { http: 9080 }
  labels: { app: billing }
