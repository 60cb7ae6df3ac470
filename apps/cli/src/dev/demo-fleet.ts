import { LOOPBACK } from './settings.ts';

export interface DemoWorkload {
  readonly name: string;
  readonly group: string;
  readonly agent: string;
  /** What it does now and then. */
  readonly habit?: 'fails' | 'crashes';
  /** An earlier workload, without which it is not ready. */
  readonly needs?: string;
}

export const WORKLOADS: readonly DemoWorkload[] = [
  { name: 'api-1', group: 'api', agent: 'vm-1', habit: 'crashes' },
  { name: 'web-1', group: 'web', agent: 'vm-1' },
  { name: 'web-2', group: 'web', agent: 'vm-2', habit: 'fails' },
  { name: 'jobs-1', group: 'jobs', agent: 'vm-1', needs: 'api-1' },
];

const groupManifest = (name: string): string => `apiVersion: muster.dev/v1
kind: WorkloadGroup
metadata: {name: ${name}}
spec:
  template: {service: ${name}, ports: {http: 8080}, labels: {app: ${name}}}
  checks:
    - {name: ready, httpGet: {path: /ready, port: http}, periodSeconds: 0.25, failureThreshold: 2}
    - {name: alive, role: liveness, tcpSocket: {port: http}, periodSeconds: 0.5, failureThreshold: 3}
`;

const GROUPS = [...new Set(WORKLOADS.map(({ group }) => group))];

// A crash comes later than stableAfter, so each is a first attempt and the policy never gives up.
const POLICY = `apiVersion: muster.dev/v1
kind: RemediationPolicy
metadata: {name: restart-dead}
spec:
  selector: {matchExpressions: [{key: app, operator: In, values: [${GROUPS.join(', ')}]}]}
  unhealthyConditions:
    - {type: Live, status: "False", timeout: 2s}
  stableAfter: 5s
  steps:
    - {agent: {action: restart}, timeout: 20s}
`;

/** A service that has a policy is down while it has no instances, so these wait until the demo's are up. */
export const SERVICE_POLICIES = `apiVersion: muster.dev/v1
kind: ServicePolicy
metadata: {name: jobs}
spec: {dependsOn: [api], alertAfter: 1s}
---
apiVersion: muster.dev/v1
kind: ServicePolicy
metadata: {name: api}
spec: {alertAfter: 1s}
`;

export const MANIFESTS = [...GROUPS.map(groupManifest), POLICY].join('---\n');

export function agentFile(
  agent: string,
  workloads: readonly (DemoWorkload & { readonly port: number })[],
  restart: readonly string[],
): string {
  const entries = workloads
    .filter((workload) => workload.agent === agent)
    .map(
      ({ name, group, port }) => `  - name: ${name}
    group: ${group}
    address: ${LOOPBACK}
    ports: {http: ${port}}
    actions: {restart: {command: ${JSON.stringify([...restart, name])}}}
`,
    );
  return `name: ${agent}\nworkloads:\n${entries.join('')}`;
}
