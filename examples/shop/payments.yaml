apiVersion: muster.dev/v1
kind: Workload
metadata: { name: payments }
spec: { service: payments, address: localhost, probeFrom: {}, checks: [{ name: up, httpGet: { port: 8080 } }] }
