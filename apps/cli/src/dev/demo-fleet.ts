import { LOOPBACK } from './settings.ts';

export interface DemoWorkload {
  readonly name: string;
  readonly group: string;
  readonly agent: string;
  readonly isFlaky: boolean;
}

export const WORKLOADS: readonly DemoWorkload[] = [
  { name: 'api-1', group: 'api', agent: 'vm-1', isFlaky: false },
  { name: 'web-1', group: 'web', agent: 'vm-1', isFlaky: false },
  { name: 'web-2', group: 'web', agent: 'vm-2', isFlaky: true },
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

export const GROUPS = [...new Set(WORKLOADS.map(({ group }) => group))].map(groupManifest).join('---\n');

export function agentFile(agent: string, workloads: readonly (DemoWorkload & { readonly port: number })[]): string {
  const entries = workloads
    .filter((workload) => workload.agent === agent)
    .map(
      ({ name, group, port }) => `  - {name: ${name}, group: ${group}, address: ${LOOPBACK}, ports: {http: ${port}}}\n`,
    );
  return `name: ${agent}\nworkloads:\n${entries.join('')}`;
}
