name: vm-1
nats: { url: 'nats://nats:4222', caFile: /etc/muster/ca.crt, tokenFile: /etc/muster/token }
workloads:
  - name: web-1
    group: web
    ports: { http: 8081 }
    actions: { restart: { command: [bash, /compose/demo-host.sh, web-1] } }
  - name: web-2
    group: web
    ports: { http: 8082 }
    actions: { restart: { command: [bash, /compose/demo-host.sh, web-2] } }
  - name: api-1
    group: api
    ports: { http: 8083 }
    actions: { restart: { command: [bash, /compose/demo-host.sh, api-1] } }
