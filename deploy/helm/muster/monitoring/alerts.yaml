# Prometheus rules. See docs/monitoring.md.
groups:
  - name: muster-services
    rules:
      - alert: MusterNotScraped
        expr: absent(muster_store_synced)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No Muster service is being scraped.
          description: Either none runs or Prometheus does not find them. No other alert of Muster can be relied on.
      - alert: MusterServiceGone
        expr: >-
          group by (component) (last_over_time(muster_bus_connected{component!="agent"}[1d]))
          unless group by (component) (muster_bus_connected)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No replica of {{ $labels.component }} answers.
          description: One did within the last day. If it was switched off on purpose, silence this for a day.
      - alert: MusterNoLeader
        expr: max by (job, component) (muster_leader) == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: No replica of {{ $labels.component }} leads, so it does no work.
          description: Check that NATS is up and can store. /healthz/ready of each replica says what it lacks.
      - alert: MusterOutOfStep
        expr: muster_bus_connected{component!="agent"} == 0 or muster_store_synced == 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.component }} at {{ $labels.instance }} is not in step with the store.'
          description: It has lost NATS, or cannot read a stream. Its log says which.
      - alert: MusterWorkFailing
        expr: sum by (component, queue) (rate(muster_queue_passes_total{outcome="failed"}[5m])) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Work keeps failing in the queue {{ $labels.queue }} of {{ $labels.component }}.
          description: It is retried. The leader's log has the cause.

  - name: muster-fleet
    rules:
      - alert: MusterMassSilence
        expr: max by (job) (muster_agents_held) > 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: '{{ $value }} agents fell silent together.'
          description: Their cleanup and repairs are held. Check the network; if the hosts are gone, run "muster repairs release".
      - alert: MusterWorkloadsUnknown
        expr: sum by (job) (muster_workloads{state="unknown"}) / sum by (job) (muster_workloads) > 0.1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Nothing reports for {{ $value | humanizePercentage }} of the workloads.
          description: '"muster get health -A" lists them, and "muster explain" says why.'
      - alert: MusterAgentRefused
        expr: muster_agent_refused_workloads > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The agent at {{ $labels.instance }} has workloads that are refused.
          description: A group is missing, or a name is another owner's. The agent's log says which.

  - name: muster-repairs
    rules:
      - alert: MusterRepairsOverBudget
        expr: max by (job) (muster_policies_over_budget) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: A policy has stopped repairing, since too many of its targets are unhealthy.
          description: '"muster get remediationpolicies -A" shows which. Look for a cause that they share.'
      - alert: MusterRepairsExhausted
        expr: max by (job) (muster_policies_exhausted) > 0
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: A policy has given up on a target.
          description: It needs a person. "muster get remediations -A" shows what was tried.
      - alert: MusterRepairsInDoubt
        expr: max by (job) (muster_policies_in_doubt) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: A repair is due, but is unconfirmed or held by a guard.
          description: '"muster describe remediationpolicy" gives the reason in the condition InDoubt.'
      - alert: MusterRepairsPaused
        expr: max by (job) (muster_repairs_paused) > 0
        for: 4h
        labels: { severity: warning }
        annotations:
          summary: All repairs have been paused for hours.
          description: '"muster repairs status" says why, and "muster repairs resume" ends it.'

  - name: muster-outputs
    rules:
      - alert: MusterTrafficStale
        expr: muster_traffic_age_seconds > 60
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.component }} at {{ $labels.instance }} directs traffic by old health.'
          description: It serves what it knew {{ $value | humanizeDuration }} ago, so failed instances still get traffic.
      - alert: MusterRouterCrashing
        expr: increase(muster_router_restarts_total[15m]) > 2
        labels: { severity: warning }
        annotations:
          summary: HAProxy keeps crashing under the router at {{ $labels.instance }}.
          description: The router's log has its output. Check its memory limit.
      - alert: MusterGatewayErrors
        expr: >-
          sum by (job) (rate(muster_http_requests_total{status=~"5.."}[5m]))
          / sum by (job) (rate(muster_http_requests_total[5m])) > 0.05
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The gateway fails {{ $value | humanizePercentage }} of its requests.
          description: A service that it calls may be down.
      - alert: MusterWebhookFailing
        expr: max by (job, state) (muster_webhooks{state!="ok"}) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Events do not reach a Webhook, whose delivery is {{ $labels.state }}.
          description: '"muster get webhooks -A" shows which.'
      - alert: MusterWebhookEventsSkipped
        # The series begins at 1, which increase() does not see.
        expr: >-
          increase(muster_webhook_requests_total{outcome="skipped"}[15m]) > 0
          or (muster_webhook_requests_total{outcome="skipped"} unless muster_webhook_requests_total offset 15m)
        labels: { severity: warning }
        annotations:
          summary: The notifier has set aside events that a Webhook refused.
          description: '"muster get webhooks -A" shows for which, and "muster webhook resend" sends them again.'
      - alert: MusterServiceWithoutTraffic
        expr: max by (job, namespace, service) (muster_service_serving) == 0 and on (job, namespace, service) muster_service_up == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.namespace }}/{{ $labels.service }} is up, but none of its instances gets traffic.'
          description: Its namespace is in no mesh, or its weights are 0. "muster explain" says which.
      - alert: MusterObjectiveAtRisk
        # At this rate, a month's error budget is gone in five days.
        expr: >-
          1 - avg by (job, namespace, service) (avg_over_time(muster_service_up[6h]))
          > 6 * (1 - max by (job, namespace, service) (muster_service_objective_ratio))
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.namespace }}/{{ $labels.service }} was down for {{ $value | humanizePercentage }} of the last 6 hours.'
          description: '"muster get incidents" shows why.'
      - alert: MusterIncidentUnresolved
        expr: max by (job) (muster_incidents_open{severity="critical",silenced="false"}) > 0
        for: 4h
        labels: { severity: warning }
        annotations:
          summary: Critical incidents have been open for four hours without a break.
          description: '"muster get incidents -A" shows them. If nobody was paged, check "muster get webhooks -A".'
      - alert: MusterConsulBehind
        expr: max by (job) (muster_consul_problems) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $value }} workloads are not current in Consul.'
          description: '"muster explain" and the log of consul-bridge say why.'
      - alert: MusterClusterUnreachable
        expr: max by (job) (muster_kube_workload_clusters{state="unreachable"}) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: A workload cluster cannot be reached, so its Machines are not repaired.
          description: The log of kube-bridge names it.
