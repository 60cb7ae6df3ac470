name: vm-1
workloads:
  - name: web-1
    service: web
    address: web
    ports: { http: 8080 }
    labels: { app: web }
    checks:
      - { name: ready, httpGet: { path: /ready, port: http }, periodSeconds: 0.5, failureThreshold: 2 }
      - { name: alive, role: liveness, tcpSocket: { port: http }, periodSeconds: 1, failureThreshold: 3 }
