name: vm-1
workloads:
  - name: web-1
    service: web
    address: web
    ports: { http: 8080 }
    labels: { app: web }
    # Without a host, a probe would go to the agent's own container.
    checks:
      - { name: ready, httpGet: { host: web, path: /ready, port: http }, periodSeconds: 0.5, failureThreshold: 2 }
      - { name: alive, role: liveness, tcpSocket: { host: web, port: http }, periodSeconds: 1, failureThreshold: 3 }
