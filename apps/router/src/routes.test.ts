import { routeTraffic } from '@muster/domain/traffic';
import { fakeClock, instanceEvent, testContext } from '@muster/testing';
import { serviceKey } from '@muster/views/traffic';
import fc from 'fast-check';
import { Resolver } from '@muster/views/traffic';
import { expect, it } from 'vitest';
import { renderFiles } from './haproxy/config.ts';
import { RuntimeState } from './haproxy/runtime-state.ts';
import { Routes } from './routes.ts';
import { SILENT, UNREADY } from './test/router.ts';

const mesh = 'muster-system/default';
const settings = { mesh, domain: 'muster', bind: '127.0.0.1', httpPort: 7480, maxConnections: undefined, tcp: [] };
const changeOf = (event, isGone = false) => ({
  key: `${event.namespace}.${event.service}.${event.workload}`,
  service: serviceKey(event.namespace, event.service),
  workload: event.workload,
  current: isGone ? undefined : event,
});

function open(scope = testContext().scope) {
  const routes = new Routes(settings);
  const runtime = new RuntimeState(routes.http);
  routes.changes.on(scope, ({ backend, server }) => runtime.note(backend, server));
  function take(...changes) {
    for (const change of changes) routes.take(change);
    return runtime.takeUpdate().commands;
  }
  return { routes, take };
}

it.each([
  { name: 'the port named http', fields: { ports: { admin: 1, http: 2 } }, want: '127.0.0.1:2' },
  { name: 'the only port', fields: { ports: { web: 3 } }, want: '127.0.0.1:3' },
  { name: 'none of several other ports', fields: { ports: { a: 1, b: 2 } }, want: undefined },
  { name: 'no port out of range', fields: { ports: { http: 65536 } }, want: undefined },
  { name: 'no Unix socket', fields: { address: 'unix:///app.sock' }, want: undefined },
])('HTTP goes to $name', ({ fields, want }) => {
  expect(
    open()
      .take(changeOf(instanceEvent('web', 'a', fields)))[0]
      ?.split(' ')[3],
  ).toBe(want);
});

it('scales weights that are too great for HAProxy, for as long as there are any', () => {
  const { take } = open();
  const heavy = instanceEvent('web', 'heavy', { weight: 1024 });
  take(changeOf(instanceEvent('web', 'a', { weight: 100 })));
  expect(take(changeOf(heavy))).toEqual(
    expect.arrayContaining(['add server http0/s2 127.0.0.1:8080 weight 256', 'set weight http0/s1 25']),
  );
  expect(take(changeOf(heavy, true))).toEqual(['set weight http0/s1 100', 'disable server http0/s2']);
});

it('gives a dual-stack instance a server for each address, and no more traffic than another', () => {
  const { take } = open();
  const dual = instanceEvent('web', 'dual', { secondaryAddress: '::1' });
  take(changeOf(instanceEvent('web', 'a')));
  expect(take(changeOf(dual))).toEqual(
    expect.arrayContaining([
      'add server http0/s2 127.0.0.1:8080 weight 1',
      'add server http0/s3 [::1]:8080 weight 1',
      'set weight http0/s1 2',
    ]),
  );
  expect(take(changeOf(dual, true)).sort()).toEqual([
    'disable server http0/s2',
    'disable server http0/s3',
    'set weight http0/s1 1',
  ]);
});

it('looks at one server for a change of health among 10,000, and at none for a change of no concern', () => {
  const { routes, take } = open();
  take(...Array.from({ length: 10_000 }, (_, index) => changeOf(instanceEvent('web', `w-${index}`))));
  let looks = 0;
  routes.changes.on(testContext().scope, () => looks++);
  expect(take(changeOf(instanceEvent('web', 'w-7', UNREADY)))).toEqual(['disable server http0/s8']);
  expect(take(changeOf(instanceEvent('web', 'w-8', { labels: { a: 'b' } })))).toEqual([]);
  expect(looks).toBe(1);
});

it('sends commands that leave exactly the chosen instances enabled, after any changes', () => {
  const step = fc.record({
    service: fc.constantFrom('a', 'b'),
    workload: fc.integer({ min: 1, max: 3 }),
    health: fc.constantFrom({}, UNREADY, SILENT),
    weight: fc.nat(2),
    port: fc.constantFrom(80, 81),
    isGone: fc.boolean(),
  });
  const { scope } = testContext();
  const holds = fc.property(fc.array(fc.array(step)), (batches) => {
    const { take } = open(scope);
    const [events, hosts, servers] = [new Map(), new Map(), new Map()];
    for (const batch of batches) {
      const changes = batch.map(({ service, workload, health, weight, port, isGone }) => {
        const fields = { address: `127.0.0.${workload}`, ports: { http: port }, weight, ...health };
        const change = changeOf(instanceEvent(service, `w-${workload}`, fields), isGone);
        events.set(service + workload, change.current);
        return change;
      });
      for (const command of take(...changes)) {
        const [verb, noun, path, value, , weight] = command.split(' ');
        if (noun === 'map') hosts.set(value, command.split(' ')[4]);
        else if (verb === 'add') servers.set(path, { endpoint: value, weight });
        else Object.assign(servers.get(path), verb === 'set' ? { weight: value } : { isOn: verb === 'enable' });
      }
      for (const service of ['a', 'b']) {
        const { chosen } = routeTraffic(
          [...events.values()].filter((event) => event?.service === service),
          { mesh },
        );
        const enabled = [...servers].filter(
          ([path, { isOn }]) => isOn && path.startsWith(`${hosts.get(`${service}.default.muster`)}/`),
        );
        expect(enabled.map(([, { endpoint, weight }]) => `${endpoint} ${weight}`).sort()).toEqual(
          chosen.map(({ address, ports, weight }) => `${address}:${ports.http} ${weight}`).sort(),
        );
      }
    }
  });
  fc.assert(holds, { seed: 7, numRuns: 300 });
});

it('lets no name, label, tag or address add a line to the configuration or a command to the socket', () => {
  const pieces = ['\n', '\r', ';', ' ', '\t', '#', '\\', '"', '$', '%', '/', '<<', '\0', '.', 'a', 'help'];
  const junk = fc.string({ unit: fc.constantFrom(...pieces), maxLength: 4 });
  const around = (valid) =>
    fc.oneof(
      { arbitrary: fc.constant(valid), weight: 3 },
      junk.map((text) => valid + text),
      junk,
    );
  const event = fc.record({
    namespace: around('default'),
    service: around('web'),
    workload: junk,
    address: fc.oneof(
      around('127.0.0.1'),
      around('::ffff:127.0.0.1'),
      junk.map((zone) => `::ffff:127.0.0.1%${zone}`),
    ),
    ports: fc.dictionary(around('http'), fc.nat(70_000), { minKeys: 1, maxKeys: 2 }),
    labels: fc.dictionary(junk, junk),
    tags: fc.array(junk),
    weight: fc.nat(),
  });
  const endpoint = String.raw`(127\.0\.0\.1|\[::ffff:127\.0\.0\.1a*\]):\d+ weight \d+`;
  const entry = String.raw`[a-z.]+ http\d+`;
  const command = new RegExp(
    String.raw`^(add server http\d+/s\d+ ${endpoint}|enable server http\d+/s\d+|add map hosts\.map ${entry})$`,
  );
  const serverLine = new RegExp(String.raw`^  server s\d+ ${endpoint}( disabled)?\n`, 'gm');
  const filesOf = (routes) => renderFiles(routes, { ...settings, keyPairs: [], isOpen: true }, '1.sock');
  const configOf = (routes) => filesOf(routes)['haproxy.cfg'];
  const { scope } = testContext();
  let routed = 0;
  const holds = fc.property(fc.array(event), (events) => {
    const { routes, take } = open(scope);
    const commands = take(...events.map((fields) => changeOf(instanceEvent('', '', fields))));
    routed += commands.length;
    expect(commands.filter((line) => !command.test(line))).toEqual([]);
    expect(configOf(routes).replace(serverLine, '')).toBe(configOf(new Routes(settings)));
    expect(filesOf(routes)['hosts.map']).toMatch(new RegExp(`^(${entry}\n)*$`));
  });
  fc.assert(holds, { seed: 7, numRuns: 300 });
  expect(routed).toBeGreaterThan(100);
});

it('looks a name up once for all who have it, tries again if that fails, and forgets who has left', async () => {
  const passed = new Map();
  let lookUps = 0;
  const clock = fakeClock();
  const resolver = new Resolver(
    testContext('router', clock),
    ({ workload, current }) => passed.set(workload, current?.address),
    async () => (lookUps++ === 0 ? Promise.reject(new Error('no answer')) : ['127.0.0.2']),
  );
  for (const name of ['a', 'b', 'c']) resolver.take(changeOf(instanceEvent('web', name, { address: 'web.test' })));
  resolver.take(changeOf(instanceEvent('web', 'c'), true));
  await resolver.settle();
  expect(passed.get('a')).toBe('');
  await clock.advance(1000);
  expect([...passed.values()]).toEqual(['127.0.0.2', '127.0.0.2', undefined]);
  expect(lookUps).toBe(2);
});
