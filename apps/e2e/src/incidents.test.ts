import { writeFileSync } from 'node:fs';
import { kinds } from '@muster/contracts';
import { fakeClock, startHttpServer } from '@muster/testing';
import { expect, it } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { send, workloadsIn } from './support/http.ts';
import { startPagerDuty } from './support/pagerduty.ts';
import { outputOf, patient, policy, REPAIR_SERVICES } from './support/repairs.ts';
import { manifest, read, stateOf } from './support/scenarios.ts';
import { Muster } from './support/sdk.ts';

/** Only `incidents` is on the clock. */
async function startPagingFleet() {
  const clock = fakeClock({ isTicking: true });
  const fleet = await startFleet({ services: [...REPAIR_SERVICES, 'notifier'] });
  const [incidents, pagerDuty] = await Promise.all([fleet.startService('incidents', { clock }), startPagerDuty()]);
  return { fleet, clock, incidents, pagerDuty, actions: () => pagerDuty.accepted.map((each) => each.event_action) };
}

it('pages once for a database and its dependents, and restarts only the database', async () => {
  const { fleet, clock, incidents, pagerDuty, actions } = await startPagingFleet();
  const [slack, audit] = await Promise.all([startHttpServer(), startHttpServer()]);
  const consoleUrl = 'https://example.com/muster';
  const db = patient('db-1', 'shop', { restart: 'test -e mended && rm down' });
  const dependents = ['web-1', 'web-2', 'web-3', 'api-1', 'api-2', 'api-3'].map((name) => patient(name, 'shop'));
  const workloads = [db, ...dependents].map(({ entry }) => ({
    ...entry,
    service: entry.name.slice(0, -2),
    address: '127.0.0.1',
    checks: db.entry.checks,
  }));
  await fleet.startAgent({ name: 'vm-1', workloads });
  for (const { name } of workloads) await stateOf(fleet, name).toBe('healthy');
  await fleet.apply([
    ...['web', 'api'].map((name) => manifest('ServicePolicy', name, { dependsOn: ['db'], minHealthy: '50%' })),
    policy('shop', { unhealthyConditions: [{ type: 'Live', status: 'False', timeout: '3s' }] }),
    manifest('Webhook', 'on-call', { ...pagerDuty.spec, consoleUrl }),
    manifest('Webhook', 'chat', { url: slack.url, consoleUrl, format: 'slack', events: {} }),
    manifest('Webhook', 'audit', {
      url: audit.url,
      headers: { Authorization: 'Bearer sesame' },
      events: { types: ['incident'] },
    }),
  ]);
  const watch = new Muster({ url: fleet.url }).watchIncidents();
  expect((await watch.next()).value).toEqual({ type: 'synced' });

  // The policy gives up after one restart, and that is due at once.
  writeFileSync(db.path('down'), '');
  await expect.poll(actions).toEqual(['trigger']);
  const affected = ['api', 'web'].map((service) => ({ namespace: 'default', service }));
  expect((await watch.next()).value).toMatchObject({
    type: 'change',
    incident: { status: { cause: { service: 'db' }, affected } },
  });
  await watch.return();
  const [explained, planned, metrics] = await Promise.all([
    outputOf(fleet, 'explain web-2'),
    outputOf(fleet, 'plan --live'),
    fetch(`${incidents.url}/metrics`).then((answer) => answer.text()),
  ]);
  expect(explained).toContain('Root cause: default/db has 0 of 1 instances routable');
  expect(planned).toMatch(/web-2 +excluded +none +it depends on default\/db, which is down/);
  expect(metrics).toMatch(/muster_incidents_open\{.*severity="critical",silenced="false".*\} 1\n/);
  expect(metrics).toMatch(/muster_service_instances\{.*service="web",state="dead".*\} 3\n/);

  await incidents.restart();
  writeFileSync(db.path('mended'), '');
  expect(await outputOf(fleet, 'repairs retry db-1')).toContain('are cleared');
  for (const { name } of workloads) await stateOf(fleet, name).toBe('healthy');
  await expect.poll(async () => (await read(fleet, 'incidents', 'db-1')).status.state).toBe('recovering');
  await expect.poll(async () => (await fleet.client().repairs()).blocked).toEqual([]);
  await incidents.restart();
  await clock.advance(30_000);
  await expect.poll(actions).toEqual(['trigger', 'resolve']);
  expect(new Set(pagerDuty.accepted.map((each) => each.dedup_key)).size).toBe(1);
  expect(pagerDuty.accepted[0].client_url).toBe(`${consoleUrl}/#/incidents/default/db-1`);
  expect([db, ...dependents].map(({ runs }) => runs().length)).toEqual([2, 0, 0, 0, 0, 0, 0]);
  await expect
    .poll(() => slack.requests.map(({ body }) => JSON.parse(body).text))
    .toEqual([
      expect.stringMatching(/^Incident default\/db-1 \(critical\).*Down with it: api, web <https:\S+\/db-1>$/),
      expect.stringContaining('is resolved after'),
    ]);
  await expect
    .poll(() => audit.requests.map(({ body }) => JSON.parse(body).type).join(' '))
    .toMatch(/^\S+opened( \S+updated)+ \S+resolved$/);
  expect(audit.requests[0].headers.authorization).toBe('Bearer sesame');
  expect(await outputOf(fleet, 'describe incident db-1')).toMatch(
    /repair db-1-1 of db-1 started[^]*out of attempts[^]*recovery has held/,
  );
});

it("holds a page back until its silence ends, and sends it to a dependent's namespace", async () => {
  const { fleet, clock, pagerDuty, actions } = await startPagingFleet();
  const setUp = async (namespace, service, spec) => {
    await workloadsIn(fleet, namespace).add(`${service}-1`, { service });
    await fleet.apply(manifest('ServicePolicy', service, { alertAfter: '0s', ...spec }), { namespace });
    return () =>
      fleet.client().setCheck({ namespace, name: `${service}-1` }, 'up', { status: 'failing', role: 'readiness' });
  };
  await fleet.apply(manifest('Webhook', 'on-call', pagerDuty.spec));
  await outputOf(fleet, 'silence -n shared --service cache --for 1h --name upgrade');
  const [failCache, failWeb] = [
    await setUp('shared', 'cache'),
    await setUp('default', 'web', { dependsOn: ['shared/cache', 'typo'], alertAfter: '1m' }),
  ];
  await failCache();
  await failWeb();
  const statuses = async () => (await fleet.client().list(kinds.Incident)).map(({ status }) => status);
  await expect
    .poll(statuses)
    .toMatchObject([{ silencedBy: 'silence upgrade', paged: '', affected: [{ service: 'web' }] }]);
  expect((await send(fleet, 'DELETE /v1/namespaces/shared/incidents/cache-1')).status).toBe(409);
  await expect
    .poll(async () => JSON.stringify(await read(fleet, 'servicepolicies', 'web')))
    .toContain('there is no service default/typo');
  expect(actions()).toEqual([]);
  await clock.advance(3_600_000);
  await expect.poll(actions).toEqual(['trigger']);
});

it('pages when a part of Muster is down', async () => {
  const { fleet, clock, pagerDuty } = await startPagingFleet();
  await fleet.apply(manifest('Webhook', 'on-call', pagerDuty.spec));
  await fleet.service('registration').stop();
  const summaries = () => pagerDuty.accepted.map(({ payload }) => payload?.summary);
  await clock.advance(30_000);
  await expect.poll(summaries).toEqual(["Muster's registration has stopped"]);
});

it("never shows a Webhook's headers, nor sends them or its routing key to another server", async () => {
  const fleet = await startFleet({ services: ['remediation', 'gateway'] });
  const spec = { url: 'https://a.example/', format: 'pagerduty', secret: 'key', headers: { 'X-Team': 'sesame' } };
  await fleet.apply(manifest('Webhook', 'on-call', spec));
  const shown = await read(fleet, 'webhooks', 'on-call');
  expect(shown.spec).toEqual({ url: spec.url, format: 'pagerduty', headers: { 'X-Team': '(hidden)' }, events: {} });
  const put = (changes) =>
    fleet.client().apply(kinds.Webhook, shown.metadata, { ...shown, spec: { ...shown.spec, ...changes } });
  expect((await put({})).outcome).toBe('unchanged');
  await expect(put({ url: 'https://b.example/' })).rejects.toThrow('spec.headers.X-Team: holds (hidden)');
  await expect(put({ url: 'https://b.example/', headers: {} })).rejects.toThrow('spec.secret: is missing');
  await expect(put({ headers: { Host: 'b.example' } })).rejects.toThrow('Muster sets itself');
  await expect(put({ headers: { 'X-Team': 'a\r\nb: c' } })).rejects.toThrow('not one line');
});
