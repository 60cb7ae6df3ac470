import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Reporter } from '@muster/agent/session';
import { Claim } from '@muster/contracts';
import { metricIn, tempDir } from '@muster/testing';
import { beforeAll, expect, it } from 'vitest';
import { applyOver, connectTo, untilDelivered } from './support/bus.ts';
import { startFleet } from './support/fleet.ts';
import { muster } from './support/muster.ts';
import { manifest, read, scriptedAgent, stateOf, ttlClaim } from './support/scenarios.ts';

let fleet;
beforeAll(async () => {
  const services = ['registration', 'health-aggregation', 'gateway'];
  fleet = await startFleet({ services, processes: ['health-aggregation'], env: { MUSTER_LEASE: '10m' } });
});

const namesOf = (prefix, length) => Array.from({ length }, (_, i) => `${prefix}-${i}`);
const introduction = (claims) => ({ claims: claims.map(Claim.create), serviceAccount: '', version: '' });
const metricOf = async (service, name) =>
  metricIn(await (await fetch(`${fleet.service(service).url}/metrics`)).text(), `muster_${name}`);

async function startReporter(name, claims, resultsOf = () => []) {
  const bus = await connectTo(fleet.nats, { namespace: 'default', name });
  const seen = { placements: [] };
  const assign = (placements) => (seen.placements = placements);
  return Object.assign(seen, { reporter: new Reporter(bus, introduction(claims), { assign, resultsOf }) });
}

it('stores results that are too many for one message', async () => {
  const [check] = ttlClaim('').spec.checks;
  const checks = namesOf('c', 64).map((name) => ({ ...check, name }));
  const results = checks.map(({ name }) => ({ name, status: 'failing', message: '€'.repeat(1024) }));
  const names = namesOf('wordy', 8);
  await startReporter(
    'wordy',
    names.map((name) => ttlClaim(name, { checks })),
    () => results,
  );
  for (const name of names) await stateOf(fleet, name).toBe('unready');
});

it('refuses the workloads that no welcome can hold, and serves the rest', async () => {
  const checks = [{ name: 'up', exec: { command: Array(100).fill('x'.repeat(1000)) } }];
  await applyOver(await connectTo(fleet.nats), manifest('WorkloadGroup', 'big', { template: {}, checks }));
  const claims = namesOf('big', 12).map((name) => ({ name, group: 'big', spec: { address: '192.0.2.1' } }));
  const agent = await startReporter('big', claims, () => [{ name: 'up', status: 'passing', message: '' }]);
  await stateOf(fleet, 'big-6').toBe('healthy');
  const refusal = expect.stringContaining('take more than 768 KiB');
  expect(agent.placements.map(({ assignment }) => assignment.refusal)).toEqual([
    ...Array(7).fill(''),
    ...Array(5).fill(refusal),
  ]);
  expect(await read(fleet, 'workloads', 'big-7')).toBeUndefined();
});

it('says why a hello is refused, and waits for other claims', async () => {
  const { reporter } = await startReporter(
    'crowded',
    namesOf('w', 1001).map((name) => ({ name })),
  );
  await expect.poll(() => reporter.problem).toBe('an agent has at most 1000 workloads; spread these 1001 over several');
  reporter.introduce(introduction([ttlClaim('lone')]));
  await expect.poll(() => reporter.problem).toBeUndefined();
});

it("refuses an agent's file whose workloads no hello can hold", async () => {
  const file = join(tempDir(), 'agent.json');
  const workloads = namesOf('w', 8).map((name) => ({
    name,
    address: '192.0.2.1',
    annotations: { a: 'x'.repeat(1e5) },
  }));
  writeFileSync(file, JSON.stringify({ name: 'vm', workloads }));
  expect(await muster(['agent', '--config', file, '--validate'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("workloads: an agent's workloads take at most 768 KiB"),
  });
});

it("refuses a flood of reports, and stores another agent's change ahead of it", async () => {
  const names = namesOf('flood', 500);
  const flooder = await scriptedAgent(
    fleet,
    'flooder',
    names.map((name) => ttlClaim(name)),
  );
  const quiet = await scriptedAgent(fleet, 'quiet', [ttlClaim('quiet')]);
  const [floodWelcome, quietWelcome] = [await flooder.hello(), await quiet.hello()];
  await Promise.all([flooder.report(floodWelcome, 1, 'passing'), quiet.report(quietWelcome, 1, 'passing')]);
  const bus = await connectTo(fleet.nats);
  const refusedBefore = await metricOf('health-aggregation', 'agent_refusals_total');

  // Both wait in the service's socket, the flood first.
  const service = fleet.service('health-aggregation');
  await service.freeze();
  const flood = Promise.allSettled(namesOf('', 20).map(() => flooder.report(floodWelcome, 2, 'failing')));
  await flooder.flush();
  const change = quiet.report(quietWelcome, 2, 'failing');
  await quiet.flush();
  await untilDelivered(bus, 'health-aggregation');
  service.thaw();
  await change;

  const failures = (await flood).flatMap(({ reason }) => reason?.message ?? []);
  // Those within the limit take each other's place.
  const refusals = failures.filter((message) => !message.includes('has a later request from this agent'));
  expect(failures.length).toBeGreaterThanOrEqual(16);
  expect(refusals).not.toEqual([]);
  for (const refusal of refusals)
    expect(refusal).toMatch(/default\/flooder (has 4 reports under way|is over its limit of 1000 reports)/);
  expect(await metricOf('health-aggregation', 'agent_refusals_total')).toBe(refusedBefore + refusals.length);
  await stateOf(fleet, names.at(-1)).toBe('unready');
  const order = fleet.events.filter(({ workload, state }) => /^(flood|quiet)/.test(workload) && state === 'unready');
  expect(order.findIndex(({ workload }) => workload === 'quiet')).toBeOneOf([...Array(250).keys()]);
});

it('refuses a flood of hellos', async () => {
  const agent = await scriptedAgent(fleet, 'greeter', []);
  const flood = async () => {
    for (;;) await agent.hello();
  };
  await expect(flood()).rejects.toThrow('default/greeter is over its limit of 10 hellos a second');
});

it('spreads more writes than a request may hold over several, and answers each in order', async () => {
  const names = namesOf('many', 1001);
  const manifestOf = (name) => manifest('Workload', name, { weight: name === 'many-7' ? -1 : 1 });
  const answers = [];
  for await (const { item, result, error } of fleet.client().applyEach(names, manifestOf, { dryRun: true }))
    answers.push(`${item} ${result ?? error.code}`);
  expect(answers).toEqual(names.map((name) => `${name} ${name === 'many-7' ? 'invalid' : 'created'}`));
});

it('refuses a report of availability with too many steps', async () => {
  await fleet.startService('incidents');
  const report = async () => (await fetch(`${fleet.url}/v1/availability?service=a&since=401h&step=1h`)).text();
  await expect.poll(report).toContain('keep within 400');
});
