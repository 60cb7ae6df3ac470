import { kinds } from '@muster/contracts';
import { fakeClock } from '@muster/testing';
import { beforeAll, expect, it } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { send, workloadsIn } from './support/http.ts';
import { conditionOf, manifest } from './support/scenarios.ts';
import { Muster } from './support/sdk.ts';

let fleet;
beforeAll(async () => {
  fleet = await startFleet({
    services: ['registration', 'health-aggregation', 'gateway'],
    clock: fakeClock({ isTicking: true }),
  });
});

const run = (line, documents = []) =>
  fleet.muster(line.split(' '), { input: documents.map((each) => JSON.stringify(each)).join('\n---\n') });
const inMinutes = (minutes) => new Date(fleet.clock.now() + minutes * 60_000).toISOString();

async function startService(namespace, count) {
  const workloads = workloadsIn(fleet, namespace);
  const names = Array.from({ length: count }, (_, index) => `web-${index + 1}`);
  await Promise.all(names.map((name, index) => workloads.add(name, { locality: `eu/west-${index + 1}/a` })));
  const path = `/v1/namespaces/${namespace}/maintenances`;
  return {
    ...workloads,
    names,
    drain: (name, spec) => send(fleet, `PUT ${path}/${name}`, { spec }),
    activityOf: async (name) => conditionOf((await send(fleet, `GET ${path}/${name}`)).body.status, 'Active'),
  };
}

it('waits for a change, and on a timeout says what is missing', async () => {
  const web = await startService('waits', 2);
  await web.set('web-2', 'failing');
  const query = 'GET /v1/wait?namespace=waits&service=web&for=routable%3D2';
  await expect.poll(() => web.stateOf('web-2')).toBe('unready');
  const sdk = new Muster({ url: fleet.url });
  const goal = { namespace: 'waits', service: 'web', for: 'routable=2' };
  const waits = [run('wait service/web -n waits --for routable=2'), send(fleet, `${query}&timeout=1h`), sdk.wait(goal)];

  const missing = expect.stringContaining('1 of 2 routable, not 2; web-2 is unready');
  expect(await run('wait service/web -n waits --for routable=2 --timeout 0s')).toMatchObject({
    code: 1,
    stderr: missing,
  });
  expect((await send(fleet, `${query}&timeout=1ms`)).body).toMatchObject({ met: false, message: missing });
  await expect(sdk.wait({ ...goal, timeout: '1ms' })).rejects.toMatchObject({ code: 'timeout', message: missing });

  await web.set('web-2', 'passing');
  expect(await Promise.all(waits)).toMatchObject([
    { code: 0, stdout: 'service/web: 2 of 2 routable\n' },
    { body: { met: true } },
    undefined,
  ]);
});

it("prunes only what has the labels and is the manager's own, and shows that first", async () => {
  const workload = (name, team, spec = {}) =>
    manifest('Workload', name, { address: '192.0.2.1', ...spec }, { namespace: 'prunes', labels: { team } });
  await fleet.apply([workload('kept', 'a'), workload('gone', 'a'), workload('other-team', 'b')]);
  await fleet.apply(workload('other-manager', 'a'), { manager: 'terraform' });
  const files = [workload('kept', 'a', { address: '192.0.2.2' })];
  const names = async () =>
    (await fleet.client().list(kinds.Workload, { namespace: 'prunes' })).map(({ metadata }) => metadata.name);

  const [diff, dry, unbounded, wrong] = await Promise.all([
    run('diff -f - --prune -l team=a', files),
    run('apply -f - --prune -l team=a --dry-run', files),
    run('apply -f - --prune', files),
    run('diff -f -', [workload('kept', 'a', { adress: '' })]),
  ]);
  expect(diff).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(
      /kept.* would be configured.*\n {2}~ spec.address: "192.0.2.1" -> "192.0.2.2"\n.*gone.* would be pruned.*\n$/,
    ),
  });
  expect(dry.stdout).toMatch(/gone.* pruned/);
  expect([unbounded.code, wrong.code]).toEqual([2, 2]);
  expect(await names()).toHaveLength(4);

  expect((await run('apply -f - --prune -l team=a', files)).code).toBe(0);
  expect(await names()).toEqual(['kept', 'other-manager', 'other-team']);
  expect(await run('diff -f - --prune -l team=a', files)).toMatchObject({ code: 0, stdout: '' });
});

it('replaces a weight for a time, whoever owns the workload', async () => {
  await fleet.apply(manifest('Workload', 'web-1', { service: 'web', address: '192.0.2.1', weight: 2 }), {
    namespace: 'weights',
    manager: 'terraform',
  });
  await fleet.apply(manifest('WeightOverride', 'web-1', { weight: 0, until: inMinutes(10) }), { namespace: 'weights' });
  await expect.poll(() => fleet.health('web-1', 'weights')).toMatchObject({ weight: 0, ownWeight: 2 });
  expect((await run('explain weights/web-1')).stdout).toContain('muster weight web-1 --reset -n weights');
  await fleet.apply(manifest('WeightOverride', 'web-1', { weight: 0, until: inMinutes(0.1) }), {
    namespace: 'weights',
  });
  await fleet.clock.runUntil(expect.poll(() => fleet.health('web-1', 'weights').weight).toBe(2));
  await expect.poll(() => fleet.client().list(kinds.WeightOverride)).toEqual([]);
});

it('lets only as many simultaneous maintenances start as leave enough instances', async () => {
  const web = await startService('races', 6);
  const answers = await Promise.all(
    web.names.map((name) => web.drain(name, { workloads: [name], minAvailable: '60%' })),
  );
  expect(answers.map(({ status }) => status).sort()).toEqual([201, 201, 409, 409, 409, 409]);
  expect(answers.find(({ status }) => status === 409).body.detail).toContain(
    'it would leave web with 3 of the 4 instances',
  );
  expect((await run('maintenance start --service web -n races')).stderr).toContain('this leaves no instance of web');
});

it('starts a later maintenance of a zone only once enough other instances have traffic', async () => {
  const web = await startService('nights', 2);
  expect((await web.drain('never', { locality: 'eu', from: inMinutes(9), minAvailable: 1 })).status).toBe(409);
  await web.set('web-2', 'failing');
  await expect.poll(() => web.stateOf('web-2')).toBe('unready');
  expect((await web.drain('zone', { locality: 'eu/west-1', from: inMinutes(0.1), minAvailable: 1 })).status).toBe(201);
  await fleet.clock.runUntil(
    expect.poll(async () => (await web.activityOf('zone'))?.message).toContain('it would leave web with 0 of'),
  );
  expect(await web.stateOf('web-1')).toBe('healthy');
  await web.set('web-2', 'passing');
  await expect.poll(() => Promise.all(web.names.map(web.stateOf))).toEqual(['maintenance', 'healthy']);
});

it('gets, lists, applies and deletes in the SDK', async () => {
  const [sdk, namespace] = [new Muster({ url: fleet.url }), 'sdk'];
  const web = {
    kind: 'Workload',
    metadata: { namespace, name: 'web-1', labels: { app: 'web' } },
    spec: { address: '192.0.2.1' },
  };
  expect((await sdk.apply(web)).outcome).toBe('created');
  expect(await sdk.get('Workload', 'web-1', { namespace })).toMatchObject(web);
  expect(await sdk.list('Workload', { namespace, selector: 'app=web' })).toMatchObject([web]);
  await expect(sdk.delete('Workload', 'web-1', { namespace, manager: 'other' })).rejects.toMatchObject({
    code: 'conflict',
  });
  await sdk.delete('Workload', 'web-1', { namespace });
  await expect(sdk.get('Workload', 'web-1', { namespace })).rejects.toMatchObject({ code: 'not-found' });
  for (const kind of Object.keys(kinds)) await expect(sdk.list(kind)).resolves.toBeInstanceOf(Array);
});
