apiVersion: v1
kind: Service
metadata:
  name: shop
  annotations: { muster.dev/service: default/shop }
spec: # no selector
  ports: [{ name: http, port: 80 }]
