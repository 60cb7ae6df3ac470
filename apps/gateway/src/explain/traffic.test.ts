import { HealthEvent, Workload } from '@muster/contracts';
import { expect, it } from 'vitest';
import { explainPlacement, explainTraffic } from './traffic.ts';

const inMesh = { mesh: { namespace: 'edge', name: 'prod' }, claims: [] };
const reachable = { service: 'web', address: '192.0.2.1', ports: { web: 80 } };
const failing = { type: 'check/ready', status: 'False', message: 'HTTP 503' };
const lost = {
  state: 'unknown',
  lastReportedState: 'healthy',
  failOpen: true,
  agent: 'vm-1',
  conditions: [
    { type: 'Connected', status: 'False', reason: 'LeaseExpired' },
    { type: 'Ready', status: 'Unknown' },
  ],
};

it.each([
  { name: 'a healthy member', receives: true, reasons: [] },
  { name: 'a failing check', event: { state: 'unready', conditions: [failing] }, reasons: ['CheckFailing'] },
  {
    name: 'a pending check, and none that only sets a tag',
    spec: { checks: [{ name: 'ready', setsTag: 'primary' }] },
    event: { state: 'starting', conditions: [failing, { type: 'check/warm', status: 'Unknown' }] },
    reasons: ['CheckPending'],
  },
  { name: 'no address', spec: { address: '' }, reasons: ['NoAddress'] },
  { name: 'a Unix socket', spec: { address: 'unix:///run/web.sock' }, reasons: ['NoAddress'] },
  { name: 'no port', spec: { ports: {} }, receives: true, reasons: ['NoPort'] },
  {
    name: 'ports that leave the router no choice',
    spec: { ports: { a: 1, b: 2 } },
    receives: true,
    reasons: ['NoPort'],
  },
  { name: 'an http port among others', spec: { ports: { a: 1, http: 2 } }, receives: true, reasons: [] },
  { name: 'a lost lease', event: lost, reasons: ['LeaseExpired'] },
  { name: 'the last resort', event: lost, routable: 0, receives: true, reasons: ['LeaseExpired'] },
  { name: 'no failing open', event: { ...lost, failOpen: false }, routable: 0, reasons: ['LeaseExpired'] },
  {
    name: 'all causes at once',
    spec: { service: '' },
    event: { state: 'maintenance', reason: 'maintenance disk: swap', conditions: [failing] },
    placement: { mesh: undefined, claims: [] },
    reasons: ['Maintenance', 'CheckFailing', 'NoService', 'NoMesh'],
  },
])('explains $name', ({ spec, event, placement = inMesh, routable = 1, receives = false, reasons }) => {
  const explanation = explainTraffic({
    workload: Workload.create({ spec: { ...reachable, ...spec } }),
    event: HealthEvent.create({ namespace: 'shop', workload: 'web-1', state: 'healthy', ...event }),
    placement,
    routable,
  });
  expect([explanation.receives, explanation.causes.map(({ reason }) => reason)]).toEqual([receives, reasons]);
});

it.each([
  { manager: undefined, want: '"muster check run web-1 ready -n shop" runs it now' },
  { manager: 'manifest', want: 'run "muster check pass web-1 ready -n shop" or "muster check remove' },
  { manager: 'kube/east', want: 'make it pass in Kubernetes' },
  { manager: 'cron', want: 'or run "muster check remove web-1 ready -n shop --take-over"' },
])('gives the cure for a check that $manager added', ({ manager, want }) => {
  const conditions = [{ ...failing, added: manager && { manager } }];
  const { causes } = explainTraffic({
    workload: Workload.create({ spec: reachable }),
    event: HealthEvent.create({ namespace: 'shop', workload: 'web-1', state: 'unready', conditions }),
    placement: inMesh,
    routable: 1,
  });
  expect(causes).toMatchObject([{ cure: expect.stringContaining(want) }]);
});

it('does not advise a namespace that is being deleted to join a mesh', () => {
  const claims = [{ meshNamespace: 'edge', origin: 'roll', reason: 'NamespaceNotExists', message: 'being deleted' }];
  expect(explainPlacement('shop', { mesh: undefined, claims })).toMatchObject([
    { cure: 'move them to another namespace' },
  ]);
});
