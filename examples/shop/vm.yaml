apiVersion: muster.dev/v1
kind: Workload
metadata: { name: shop-2 }
spec: { service: shop, address: 192.0.2.10, ports: { http: 8080 } }
