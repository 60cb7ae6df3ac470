# Check this file with: muster agent --config /etc/muster/agent.yaml --validate
namespace: default
nats:
  url: nats://muster.example.com:4222
  caFile: ca.crt
  # A join token, from: muster token create --role agent --ttl 1h
  tokenFile: token
workloads:
  - group: web
    actions:
      restart: { command: [sudo, --non-interactive, systemctl, restart, web] }
