apiVersion: muster.dev/v1
kind: RemediationPolicy
metadata: { name: shop }
spec:
  selector: { matchLabels: { app: shop } }
  unhealthyConditions:
    - { type: Live, status: 'False', timeout: 1s }
  steps:
    - { agent: { action: restart }, timeout: 30s }
