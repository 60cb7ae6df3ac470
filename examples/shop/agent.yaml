name: shop-host
workloads:
  - name: shop-1
    service: shop
    address: 127.0.0.1
    ports: { http: 8080 }
    labels: { app: shop }
    checks:
      - { name: alive, role: liveness, httpGet: { path: /, port: http }, periodSeconds: 0.5 }
    actions:
      restart: { command: [sh, -c, 'node "$SHOP" &'] } # on a server: [systemctl, restart, shop]
