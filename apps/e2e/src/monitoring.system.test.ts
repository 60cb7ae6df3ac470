import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from '@muster/testing';
import { isInstalled, programPath } from '@muster/testing/lab';
import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { alerts, ALERTS_FILE, dashboardQueries } from './support/monitoring.ts';

/** In promtool's notation, a sample a minute: `A+BxN` starts at A and adds B, N times. */
const steady = (value, step = 0) => `${value}+${step}x300`;

const HEALTHY = {
  'muster_store_synced{component="registration"}': steady(1),
  'muster_bus_connected{component="registration"}': steady(1),
  'muster_bus_connected{component="agent",instance="away"}': '1 0+0x280',
  'muster_leader{component="registration",instance="a"}': steady(1),
  'muster_leader{component="registration",instance="b"}': steady(0),
  'muster_queue_passes_total{outcome="failed"}': steady(3),
  'muster_workloads{state="healthy"}': steady(90),
  'muster_workloads{state="unknown"}': steady(10),
  'muster_http_requests_total{status="200"}': steady(0, 100),
  'muster_http_requests_total{status="503"}': steady(0, 1),
  'muster_webhooks{state="ok"}': steady(1),
  'muster_webhook_requests_total{outcome="skipped"}': steady(2),
  'muster_kube_workload_clusters{state="reachable"}': steady(1),
  muster_repairs_paused: '0+0x100 1+0x199',
  muster_router_restarts_total: '0+0x295 1+0x4',
  muster_traffic_age_seconds: steady(0),
  'muster_service_serving{service="web"}': steady(2),
  'muster_service_up{service="web"}': '1+0x200 0 1+0x98',
  'muster_service_objective_ratio{service="web"}': steady(0.999),
  'muster_incidents_open{severity="critical",silenced="true"}': steady(1),
};

/** Each alert, and the one series that differs from a healthy fleet's when it alone fires. */
const TROUBLES = [
  ['MusterNotScraped', 'muster_store_synced{component="registration"}', '1+0x200'],
  ['MusterServiceGone', 'muster_bus_connected{component="auth"}', '1+0x200'],
  ['MusterNoLeader', 'muster_leader{component="registration",instance="a"}', steady(0)],
  ['MusterOutOfStep', 'muster_store_synced{component="registration"}', steady(0)],
  ['MusterWorkFailing', 'muster_queue_passes_total{outcome="failed"}', steady(0, 1)],
  ['MusterMassSilence', 'muster_agents_held', steady(3)],
  ['MusterWorkloadsUnknown', 'muster_workloads{state="unknown"}', steady(11)],
  ['MusterAgentRefused', 'muster_agent_refused_workloads', steady(1)],
  ['MusterRepairsOverBudget', 'muster_policies_over_budget', steady(1)],
  ['MusterRepairsExhausted', 'muster_policies_exhausted', steady(1)],
  ['MusterRepairsInDoubt', 'muster_policies_in_doubt', steady(1)],
  ['MusterRepairsPaused', 'muster_repairs_paused', steady(1)],
  ['MusterTrafficStale', 'muster_traffic_age_seconds', steady(0, 60)],
  ['MusterRouterCrashing', 'muster_router_restarts_total', steady(0, 1)],
  ['MusterGatewayErrors', 'muster_http_requests_total{status="503"}', steady(0, 10)],
  ['MusterWebhookFailing', 'muster_webhooks{state="retrying"}', steady(1)],
  ['MusterWebhookEventsSkipped', 'muster_webhook_requests_total{outcome="skipped"}', '2+0x295 3+0x4'],
  ['MusterWebhookEventsSkipped', 'muster_webhook_requests_total{outcome="skipped"}', '_x295 1+0x5'],
  ['MusterServiceWithoutTraffic', 'muster_service_serving{service="web"}', steady(0)],
  ['MusterObjectiveAtRisk', 'muster_service_up{service="web"}', '1+0x200 0+0x5 1+0x93'],
  ['MusterIncidentUnresolved', 'muster_incidents_open{severity="critical",silenced="false"}', steady(1)],
  ['MusterConsulBehind', 'muster_consul_problems', steady(1)],
  ['MusterClusterUnreachable', 'muster_kube_workload_clusters{state="unreachable"}', steady(1)],
];

function promtool(...args) {
  const { status, stdout, stderr } = spawnSync(programPath('promtool'), args, { encoding: 'utf8' });
  return { status, output: stdout + stderr };
}

function fileOf(content) {
  const file = join(tempDir(), 'input.yaml');
  writeFileSync(file, stringify(content));
  return file;
}

const scenario = (series, firing) => ({
  interval: '1m',
  input_series: Object.entries(series).map(([name, values]) => ({ series: name, values })),
  promql_expr_test: [
    {
      expr: 'group by (alertname) (ALERTS{alertstate="firing"})',
      eval_time: '300m',
      exp_samples: firing.map((name) => ({ labels: `{alertname="${name}"}`, value: 1 })),
    },
  ],
});

describe.runIf(isInstalled('prometheus'))('promtool', () => {
  const SUCCESS = { status: 0, output: expect.stringContaining('SUCCESS') };

  it('accepts the rules', () => {
    expect(promtool('check', 'rules', ALERTS_FILE)).toEqual(SUCCESS);
  });

  it("accepts the dashboard's queries", () => {
    const rules = dashboardQueries.map((expr, index) => ({ record: `query_${index}`, expr }));
    expect(promtool('check', 'rules', fileOf({ groups: [{ name: 'dashboard', rules }] }))).toEqual(SUCCESS);
  });

  it('fires each alert on its own trouble, and none on a healthy fleet', () => {
    expect(new Set(TROUBLES.map(([name]) => name))).toEqual(new Set(alerts.map(({ alert }) => alert)));
    const tests = [
      scenario(HEALTHY, []),
      ...TROUBLES.map(([name, series, values]) => scenario({ ...HEALTHY, [series]: values }, [name])),
    ];
    expect(promtool('test', 'rules', fileOf({ rule_files: [ALERTS_FILE], evaluation_interval: '5m', tests }))).toEqual(
      SUCCESS,
    );
  });
});
