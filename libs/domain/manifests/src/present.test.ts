import { Agent, allKinds, kinds, Maintenance, Workload } from '@muster/contracts';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { stringify } from 'yaml';
import { presentResource } from './index.ts';
import { anyResource } from './test/arbitraries.ts';
import { accepted, read } from './test/documents.ts';

it('leaves out what is empty, but not a zero that was chosen', () => {
  const workload = Workload.create({
    metadata: { name: 'a', labels: { port: '80', canary: '' } },
    spec: { weight: 0, failOpen: false, checks: [{ name: 'up', tcpSocket: { port: '80' }, grpc: { port: 'api' } }] },
  });
  const { metadata, spec } = presentResource(kinds.Workload, workload);
  expect(metadata).toStrictEqual({ name: 'a', labels: { port: '80', canary: '' } });
  expect(spec).toStrictEqual({
    weight: 0,
    failOpen: false,
    checks: [{ name: 'up', tcpSocket: { port: 80 }, grpc: { port: 'api' } }],
  });
});

it('keeps an empty selector, and every field of the status', () => {
  expect(presentResource(kinds.Maintenance, Maintenance.create({ spec: { selector: {} } }))).toStrictEqual({
    apiVersion: 'muster.dev/v1',
    kind: 'Maintenance',
    metadata: {},
    spec: { selector: {} },
    status: { managedBy: '', conditions: [], observedGeneration: 0, workloads: 0, started: '' },
  });
});

it('presents a kind that cannot be applied', () => {
  const agent = Agent.create({
    spec: { claims: [{ name: 'a', spec: { checks: [{ name: 'up', tcpSocket: { port: '80' } }] } }] },
    status: { session: { epoch: 'e', number: 2 } },
  });
  const { spec, status } = presentResource(kinds.Agent, agent);
  expect(spec).toStrictEqual({ claims: [{ name: 'a', spec: { checks: [{ name: 'up', tcpSocket: { port: 80 } }] } }] });
  expect(status).toMatchObject({ session: { epoch: 'e', number: 2 }, zone: '' });
});

it.each(allKinds)('presents an empty $name', (kind) => {
  expect(presentResource(kind, kind.codec.create())).toMatchObject({ kind: kind.name, status: { managedBy: '' } });
});

it('is read back to the same message, as an object, as JSON and as YAML', () => {
  fc.assert(
    fc.property(anyResource, ({ kind, resource }) => {
      const shown = presentResource(kind, kind.codec.decode(kind.codec.encode(resource)));
      expect(accepted(shown)).toEqual(resource);
      expect(read(JSON.stringify(shown)).resources).toEqual([resource]);
      expect(read(stringify(shown)).resources).toEqual([resource]);
    }),
    { seed: 1, numRuns: 80 },
  );
});
