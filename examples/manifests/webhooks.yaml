# Every event of every namespace, as CloudEvents.
apiVersion: muster.dev/v1
kind: Webhook
metadata: { name: audit }
spec:
  url: https://audit.example.com/muster
  secret: whsec_cmVwbGFjZSB0aGlzIHdpdGggeW91ciBvd24ga2V5ISE=
  events: { namespaces: ['*'] }
---
# One page for each incident.
apiVersion: muster.dev/v1
kind: Webhook
metadata: { name: pager }
spec:
  url: https://events.pagerduty.com/v2/enqueue
  format: pagerduty
  secret: ROUTING-KEY
  events: { namespaces: ['*'] }
---
# Failures and repairs of one service, for people.
apiVersion: muster.dev/v1
kind: Webhook
metadata: { name: on-call }
spec:
  url: https://chat.example.com/services/T000/B000/XXXX
  format: slack
  holdDown: 1m
  events:
    types: [health, repair]
    services: [web]
    states: [unready, dead, unknown]
