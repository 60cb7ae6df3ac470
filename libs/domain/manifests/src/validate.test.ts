import { Agent, kinds, Maintenance, Workload } from '@muster/contracts';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { fields, validateResource } from './index.ts';
import { anyResource } from './test/arbitraries.ts';

const metadata = { name: 'web-1', namespace: 'default' };
const check = fields.check.parse({ name: 'up', tcpSocket: { port: 80 } });
const fieldsAtFault = (kind, resource) => validateResource(kind, resource).map(({ field }) => field);

it('passes every valid message', () => {
  fc.assert(
    fc.property(anyResource, ({ kind, resource }) => {
      expect(validateResource(kind, kind.codec.decode(kind.codec.encode(resource)))).toEqual([]);
    }),
    { seed: 2, numRuns: 60 },
  );
});

it.each([
  ['a name that would widen a subject', { metadata: { ...metadata, name: '>' } }, 'metadata.name'],
  ['no namespace', { metadata: { name: 'a' } }, 'metadata.namespace'],
  ['a service with a space', { spec: { service: 'a b' } }, 'spec.service'],
  ['port 0', { spec: { ports: { http: 0 } } }, 'spec.ports.http'],
  ['a check without a period', { spec: { checks: [{ ...check, periodSeconds: 0 }] } }, 'spec.checks[0].periodSeconds'],
  [
    'a timeout that is no number',
    { spec: { checks: [{ ...check, timeoutSeconds: NaN }] } },
    'spec.checks[0].timeoutSeconds',
  ],
  ['a check without a role', { spec: { checks: [{ ...check, role: '' }] } }, 'spec.checks[0].role'],
  ['an unknown port', { spec: { checks: [{ ...check, tcpSocket: { port: 'a' } }] } }, 'spec.checks[0].tcpSocket.port'],
  ["a fault in an agent's check", { status: { agentChecks: [{ ...check, name: '' }] } }, 'status.agentChecks[0].name'],
])('refuses a workload with %s', (_name, draft, field) => {
  expect(fieldsAtFault(kinds.Workload, Workload.create({ metadata, ...draft }))).toEqual([field]);
});

it('refuses a maintenance that selects nothing', () => {
  expect(fieldsAtFault(kinds.Maintenance, Maintenance.create({ metadata }))).toEqual(['spec']);
});

it('checks the metadata of a kind that cannot be applied', () => {
  expect(fieldsAtFault(kinds.Agent, Agent.create({ metadata }))).toEqual([]);
  expect(fieldsAtFault(kinds.Agent, Agent.create({ metadata: { ...metadata, name: '*' } }))).toEqual(['metadata.name']);
});
