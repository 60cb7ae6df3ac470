import { join } from 'node:path';
import { DAY, HOUR, MINUTE } from '@muster/contracts/core';
import { fakeClock, tempDir } from '@muster/testing';
import { Client } from '@muster/sdk/client';
import { expect, it } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { workloadsIn } from './support/http.ts';
import { manifest } from './support/scenarios.ts';
import { busOf, recordsIn } from './support/store.ts';

it('counts an outage by the times of its events, and a restart and a restore as unknown', async () => {
  const fleet = await startFleet({ services: ['registration', 'health-aggregation', 'incidents', 'gateway'] });
  const web = workloadsIn(fleet, 'default');
  const iso = (time) => new Date(time).toISOString();
  /** Once the record has got that far. */
  async function reportOf(from, to) {
    const ask = async () => (await fleet.client().availability({ since: iso(from), until: iso(to) }))[0];
    await expect.poll(async () => (await fleet.client().availability({}))[0]?.to >= iso(to)).toBe(true);
    return ask();
  }
  async function change(status, state) {
    await expect.poll(async () => (await web.set('web-1', status)).status).toBe(204);
    await expect.poll(() => fleet.health('web-1').state).toBe(state);
    return Date.parse(fleet.health('web-1').time);
  }
  await web.add('web-1');
  await reportOf(0, Date.now());

  const [down, up] = [await change('failing', 'unready'), await change('passing', 'healthy')];
  const outage = { outages: 1, downSeconds: (up - down) / 1000, meanRecoverySeconds: (up - down) / 1000 };
  expect(await reportOf(down - 5, up + 5)).toMatchObject({ ...outage, upSeconds: 0.01, unknownSeconds: 0 });

  const file = join(tempDir(), 'muster.backup');
  await fleet.service('incidents').stop();
  const stopped = Date.now();
  expect((await fleet.muster(['backup', file])).code).toBe(0);
  const started = Date.now();
  await fleet.service('incidents').restart();
  const blind = (from, to) => ({ upSeconds: 0, downSeconds: 0, unknownSeconds: (to - from) / 1000 });
  await change('warning', 'degraded');
  await expect.poll(() => reportOf(stopped, started)).toMatchObject(blind(stopped, started));

  await change('failing', 'unready');
  const lost = Date.now();
  await fleet.nats.restart({ wipe: true });
  expect((await fleet.muster(['restore', file])).code).toBe(0);
  await expect.poll(() => reportOf(stopped, lost)).toMatchObject(blind(stopped, lost));
  expect(await reportOf(0, lost)).toMatchObject(outage);
  const { items } = await fleet.client().timeline('default', { service: 'web', since: iso(down) });
  expect(items.map(({ type, state }) => `${type} ${state}`)).toEqual([
    'health unready',
    'service down',
    'health healthy',
    'service up',
  ]);
});

it('says who changed what, with no secrets, to those who may know, for 90 days', async () => {
  const fleet = await startFleet({ secured: true, services: ['registration', 'health-aggregation', 'remediation'] });
  const clock = fakeClock({ isTicking: true });
  await fleet.startService('gateway', { clock });
  const admin = fleet.client();
  const as = async (role, description) =>
    new Client({ url: fleet.url, token: (await admin.createToken({ role, description, namespaces: ['shop'] })).token });
  const [job, reader] = [await as('operator', 'the deploy job'), await as('reader', 'a dashboard')];
  const hook = (secret) =>
    manifest('Webhook', 'chat', { url: `http://127.0.0.1:1/${secret}`, secret, headers: { Key: secret } });
  await fleet.apply([hook('sesame'), manifest('Workload', 'web-1', { address: '192.0.2.1' }, { namespace: 'shop' })]);
  for (const options of [{ dryRun: true }, {}, {}]) await fleet.apply(hook('sesame2'), options);
  const web = { namespace: 'shop', name: 'web-1' };
  for (const status of ['passing', 'passing', 'failing'])
    await job.setCheck(web, 'deploy', { status, role: 'readiness', message: 'sesame' });
  await admin.pauseRepairs('a move');

  const { items } = await admin.audit({});
  expect(items.map(({ change }) => change)).toEqual([
    expect.stringMatching(/^created the token \w+, of the role operator, for the deploy job$/),
    expect.stringContaining('of the role reader'),
    'created Webhook chat',
    'created Workload web-1',
    expect.stringMatching(/^configured Webhook chat: .*spec.secret/),
    'set the check deploy of web-1 to passing',
    'set the check deploy of web-1 to failing',
    'paused repairs: a move',
  ]);
  expect(JSON.stringify(items)).not.toContain('sesame');
  expect((await job.audit({})).items).toMatchObject([
    { namespace: 'shop' },
    ...Array(2).fill({ description: 'the deploy job' }),
  ]);
  await expect(reader.audit({})).rejects.toMatchObject({ code: 'forbidden' });

  const bus = await busOf(fleet.nats.url, { credentials: fleet.secrets.credentialsOf('admin') });
  const stored = async () => (await recordsIn(bus)).filter(({ key }) => key.includes('.audit.')).length;
  const later = async (ms) => {
    await fleet.service('gateway').stop();
    await clock.advance(ms);
    await fleet.service('gateway').restart();
  };
  await later(90 * DAY - HOUR);
  expect((await admin.audit({ since: '100d' })).items).toEqual(items);
  await later(2 * DAY);
  expect((await admin.audit({ since: '100d' })).items).toEqual([]);
  expect(await stored()).toBe(items.length);
  await clock.advance(MINUTE);
  await expect.poll(stored).toBe(0);
});
