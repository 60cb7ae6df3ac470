# Each agent whose file says `group: web` registers a workload from this template.
apiVersion: muster.dev/v1
kind: WorkloadGroup
metadata:
  name: web
spec:
  template:
    service: web
    ports: { http: 8080 }
    labels: { app: web }
  checks:
    # Allows a minute to start. The other checks wait for this one.
    - name: started
      role: startup
      tcpSocket: { port: http }
      periodSeconds: 1
      failureThreshold: 60
    - name: ready
      httpGet: { path: /ready, port: http }
      periodSeconds: 0.5
      failureThreshold: 2
    - name: alive
      role: liveness
      tcpSocket: { port: http }
