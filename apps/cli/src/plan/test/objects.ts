import { formatProblem, readInventory } from '@muster/domain/manifests';
import { expect } from 'vitest';
import { planOffline } from '../offline.ts';
import { summaryOf } from '../report.ts';

export const NOW = Date.parse('2026-01-05T12:00:00Z');
export const LONG = 100_000;
export const CLUSTER_NAME = 'cluster.x-k8s.io/cluster-name';

export const ago = (seconds: number) => new Date(NOW - seconds * 1000).toISOString();
export const condition = (type, status, age = LONG) => ({ type, status, lastTransitionTime: ago(age) });

export const node = (name, conditions = [condition('Ready', 'True')], metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'Node',
  metadata: { name, labels: { pool: 'a' }, ...metadata },
  status: { conditions },
});

const clusterApi = (kind, name, { version = 'v1beta2', metadata = {}, ...rest }) => ({
  apiVersion: `cluster.x-k8s.io/${version}`,
  kind,
  metadata: { name, creationTimestamp: ago(LONG), ...metadata },
  ...rest,
});

export const UP = [condition('ControlPlaneInitialized', 'True'), condition('InfrastructureReady', 'True')];

export const cluster = ({ name = 'prod', conditions = UP, ...rest } = {}) =>
  clusterApi('Cluster', name, { status: { conditions }, ...rest });

/** Its Node has its name, unless the status says otherwise. */
export const machine = (name, { labels = {}, metadata = {}, status = {}, ...rest } = {}) =>
  clusterApi('Machine', name, {
    metadata: { labels: { pool: 'a', [CLUSTER_NAME]: 'prod', ...labels }, ...metadata },
    status: { nodeRef: { name }, ...status },
    ...rest,
  });

export const rule = (type, status, timeoutSeconds = 300) => ({ type, status, timeoutSeconds });

export function machineCheck({ name = 'workers', checks = {}, remediation = undefined, spec = {}, ...rest } = {}) {
  const unhealthyNodeConditions = [rule('Ready', 'False'), rule('Ready', 'Unknown')];
  return clusterApi('MachineHealthCheck', name, {
    spec: {
      clusterName: 'prod',
      selector: { matchLabels: { pool: 'a' } },
      checks: { unhealthyNodeConditions, ...checks },
      remediation,
      ...spec,
    },
    ...rest,
  });
}

/** A Node for each letter, named n0, n1 and so on: h is healthy, p pending and u unhealthy. */
export const nodes = (letters: string) =>
  [...letters].map((letter, i) =>
    node(`n${i}`, [condition('Ready', letter === 'h' ? 'True' : 'False', letter === 'p' ? 1 : LONG)]),
  );

/** Plans from the objects as kubectl lists them. The fields of the first policy's plan are at the top. */
export function plan(objects, now = NOW) {
  const bytes = Buffer.from(JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects }));
  const read = readInventory(bytes, { file: 'f.json', namespace: 'default' });
  expect(read.errors).toEqual([]);
  const { reports, warnings, errors } = planOffline(read.items, 'default', now);
  const summaries = reports.map(summaryOf);
  const problems = { problems: [...errors, ...warnings].map(formatProblem), notes: read.notes.map(formatProblem) };
  return { ...reports[0], ...summaries[0], ...problems, reports, summaries };
}
