import { expect, it } from 'vitest';
import { evaluateRoom, evaluateServices, evaluateStore, evaluateSync, evaluateVersion } from './verdicts.ts';

const server = (facts = {}) => ({ name: 'nats-1', version: '2.15.1', syncsAlways: true, ...facts });
const says = (status, part) => ({ status, message: expect.stringContaining(part) });

it.each([
  { name: 'the oldest that is supported', versions: ['2.15.0'], want: says('ok', '2.15.0') },
  { name: 'the one before', versions: ['2.14.9'], want: says('failing', 'NATS is 2.14.9') },
  { name: 'a cluster in an upgrade', versions: ['2.15.1', '2.16.0', '2.15.1'], want: says('ok', '2.15.1, 2.16.0') },
  { name: 'one old server of two', versions: ['2.15.1', '2.10.27'], want: says('failing', 'on nats-1 is 2.10.27') },
])('judges the version of $name', ({ versions, want }) => {
  expect(evaluateVersion(versions.map((version, i) => server({ name: `nats-${i}`, version })))).toMatchObject(want);
});

it.each([
  { name: 'servers that all sync', servers: [{}, {}], want: says('ok', 'each write') },
  { name: 'one that does not', servers: [{}, { name: 'b', syncsAlways: false }], want: says('warning', 'on b does') },
  { name: 'one that does not say', servers: [{ syncsAlways: undefined }], want: says('unknown', 'does not show') },
])('judges the sync setting of $name', ({ servers, want }) => {
  expect(evaluateSync(servers.map(server))).toMatchObject(want);
});

it.each([
  { name: 'three copies', health: {}, want: says('ok', 'kept on 3 servers') },
  { name: 'one copy on a lone server', health: { replicas: 1 }, isClustered: false, want: says('ok', '1 server') },
  { name: 'two copies in a cluster', health: { replicas: 2 }, want: says('warning', 'stops if one does') },
  { name: 'a copy that lags', health: { lagging: ['nats-3'] }, want: says('warning', 'on nats-3') },
  { name: 'no leader', health: { hasLeader: false, lagging: ['a'] }, want: says('failing', 'leads MUSTER_HEALTH') },
  { name: 'half a restore', health: { isRestoring: true }, want: says('failing', 'restore') },
  { name: 'a missing stream', health: { name: 'OTHER' }, want: says('failing', 'there is no MUSTER_HEALTH') },
])('judges a store with $name', ({ health, isClustered = true, want }) => {
  const sound = { replicas: 3, hasLeader: true, lagging: [], isRestoring: false, format: 2 };
  const streams = [
    { name: 'MUSTER_HEALTH', ...health },
    ...['JOURNAL', 'RESOURCES', 'LEASES'].map((name) => ({ name: `MUSTER_${name}` })),
  ];
  const facts = streams.map((stream) => ({ ...sound, ...stream }));
  expect(evaluateStore(facts, isClustered)).toMatchObject(want);
});

it.each([
  { format: 1, want: says('ok', 'kept on 3 servers') },
  { format: 2, want: says('failing', 'there is no MUSTER_JOURNAL') },
])('judges a store of format $format that has no journal', ({ format, want }) => {
  const sound = { replicas: 3, hasLeader: true, lagging: [], isRestoring: false, format };
  const facts = ['HEALTH', 'RESOURCES', 'LEASES'].map((name) => ({ ...sound, name: `MUSTER_${name}` }));
  expect(evaluateStore(facts, true)).toMatchObject(want);
});

it.each([
  { name: 'led', service: 'membership', count: 2, leases: { '': true }, want: says('ok', '2 replicas') },
  { name: 'hung', service: 'membership', count: 1, leases: { '': false }, want: says('failing', 'none leads') },
  { name: 'absent', service: 'membership', want: says('failing', 'not running') },
  { name: 'absent', service: 'remediation', want: says('warning', 'nothing is repaired') },
  { name: 'connected', service: 'dns', count: 1, want: says('ok', '1 replica connected') },
  { name: 'not needed', service: 'auth', want: undefined },
  { name: 'needed', service: 'auth', hasCredentials: true, want: says('failing', 'no agent') },
  { name: 'never used', service: 'kube-bridge', want: undefined },
  { name: 'dead', service: 'kube-bridge', leases: { east: false }, want: says('warning', 'not running') },
  { name: 'led', service: 'kube-bridge', count: 1, leases: { east: true }, want: says('ok', 'leading for east') },
  {
    name: 'dead in one cluster',
    service: 'kube-bridge',
    count: 1,
    leases: { east: true, west: false },
    want: says('warning', 'none leads for west'),
  },
])('judges $service when it is $name', ({ service, count = 0, leases = {}, hasCredentials = false, want }) => {
  const findings = evaluateServices({
    replicas: Array(count).fill(service),
    leases: Object.entries(leases).map(([electionKey, isRenewed]) => ({ service, electionKey, isRenewed })),
    hasCredentials,
  });
  expect(findings.filter(({ check }) => check === service)).toMatchObject(want ? [want] : []);
});

it.each([
  { name: 'room', room: { used: 8e9 }, want: undefined },
  { name: 'little room', room: { used: 8.1e9 }, want: says('warning', '8.1 GB of 10 GB') },
  { name: 'no room for a large record', room: { used: 10e9 - 1e5 }, want: says('failing', 'full at 10 GB') },
  { name: 'a server that refuses', room: { isRefusing: true }, want: says('failing', 'full') },
  {
    name: 'a lone server that is filling',
    room: { used: 9e9, limit: -1 },
    disks: [10e9],
    want: says('warning', '9 GB'),
  },
  { name: 'a server too small for its share', disks: [4e9, 3e9, 4e9], want: says('warning', 'on nats-1 can fill up') },
  { name: 'a cluster with no limit', room: { limit: -1 }, want: says('warning', 'before the account does') },
])('judges a store with $name', ({ room, disks = [4e9, 4e9, 4e9], want }) => {
  const servers = disks.map((capacity, index) => server({ name: `nats-${index}`, capacity }));
  const finding = evaluateRoom({ used: 0, limit: 10e9, isRefusing: false, ...room }, servers);
  expect(finding).toEqual(want && expect.objectContaining(want));
});
