apiVersion: muster.dev/v1
kind: RemediationPolicy
metadata: { name: web }
spec:
  selector: { matchLabels: { app: web } }
  unhealthyConditions:
    - { type: Live, status: 'False', timeout: 30s }
    - { type: Connected, status: 'False', timeout: 5m }
  maxUnhealthy: 40%
  atLeastOne: true
  stormCooldown: 2m
  steps:
    - { agent: { action: restart }, timeout: 1m }
    - { webhook: { name: replace-vm }, timeout: 10m }
  dryRun: true
---
apiVersion: muster.dev/v1
kind: Webhook
metadata: { name: replace-vm }
spec:
  url: https://ops.example.com/replace-vm
  secret: whsec_cmVwbGFjZSB0aGlzIHdpdGggcmFuZG9tIGJ5dGVz
