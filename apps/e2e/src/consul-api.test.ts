import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { MINUTE } from '@muster/contracts/core';
import { fakeClock, tempDir } from '@muster/testing';
import { reservePort } from '@muster/testing/lab';
import Consul from 'consul';
import { beforeAll, describe, expect, it } from 'vitest';
import { ask, startConsulAgent, startConsulFleet } from './support/consul-api.ts';
import { createToken } from './support/secrets.ts';

const TTL = { TTL: '1h', Status: 'passing' };

describe("an agent with Consul's API", () => {
  let fleet;
  beforeAll(async () => {
    fleet = await startConsulFleet({ clock: fakeClock({ isTicking: true }) });
  });

  const register = (agent, definition) =>
    ask(agent.consul, 'PUT agent/service/register', { Address: '127.0.0.1', ...definition });
  const listed = async (agent) => Object.keys((await ask(agent.consul, 'agent/services')).body);

  it('leaves the fleet though it has no file', async () => {
    const env = { MUSTER_DATA_DIR: tempDir(), MUSTER_PORT: '0', MUSTER_LEASE_ONLY: 'true' };
    const flags = ['--consul-api', String(await reservePort())];
    const agent = fleet.spawnMuster(['agent', ...flags], { env });
    await agent.waitForLine('started a session');
    await register({ consul: `http://127.0.0.1:${flags[1]}` }, { Name: 'fileless' });
    expect(await fleet.muster(['agent', 'leave', ...flags], { env })).toMatchObject({ code: 0 });
    expect(await agent.exited).toMatchObject({ code: 0 });
    await expect.poll(() => fleet.events.findLast(({ service }) => service === 'fileless').state).toBe('removed');
  });

  it('serves the npm client from its registration to its leaving', async () => {
    const agent = await startConsulAgent(fleet, { name: 'npm' });
    const consul = new Consul({ host: '127.0.0.1', port: new URL(agent.consul).port });
    const passing = async () =>
      (await consul.health.service({ service: 'shop', passing: true })).map(({ Service }) => Service.ID);
    await expect.poll(() => consul.catalog.node.list()).toContainEqual(expect.objectContaining({ Node: 'npm' }));
    await consul.agent.service.register({
      name: 'shop',
      id: 'Shop:1',
      port: 80,
      meta: { path: '/a b' },
      check: { ttl: '1h' },
    });
    expect(await consul.catalog.service.nodes('shop')).toMatchObject([{ Node: 'npm', ServiceMeta: { path: '/a b' } }]);
    const seen = [];
    const watch = consul.watch({ method: consul.health.service, options: { service: 'shop', passing: true } });
    watch.on('change', (entries) => seen.push(entries.length)).on('error', (error) => seen.push(error));
    await expect.poll(() => seen).toEqual([0]);

    await consul.agent.check.pass('service:Shop:1');
    expect(await passing()).toEqual(['Shop:1']);
    await consul.agent.service.maintenance({ id: 'Shop:1', enable: true, reason: 'a deploy' });
    expect(await passing()).toEqual([]);
    expect(fleet.events.findLast(({ service }) => service === 'shop')).toMatchObject({
      state: 'maintenance',
      reason: 'a deploy',
    });
    await consul.agent.service.maintenance({ id: 'Shop:1', enable: false });
    await consul.agent.check.register({ name: 'disk', ttl: '1h' });
    expect(await passing()).toEqual([]);
    await consul.agent.check.pass('disk');
    expect(await consul.agent.check.list()).toMatchObject({ disk: { Status: 'passing', ServiceID: '' } });
    expect(await passing()).toEqual(['Shop:1']);
    await consul.agent.service.deregister('Shop:1');
    expect(await consul.catalog.service.nodes('shop')).toEqual([]);
    await expect.poll(() => seen.at(-1)).toBe(0);
    expect(new Set(seen)).toEqual(new Set([0, 1]));
    watch.end();
    consul.destroy();
  });

  it('keeps registrations and their results across a restart, with no event, and never a token', async () => {
    const agent = await startConsulAgent(fleet, { name: 'kept' });
    await register(agent, { Name: 'kept', Token: 'a-secret', Check: { TTL: '1h' } });
    await ask(agent.consul, 'PUT agent/check/pass/service:kept');
    await expect.poll(() => fleet.health('kept-kept')?.state).toBe('healthy');
    const { revision, uid } = fleet.health('kept-kept');
    await agent.restart();
    await ask(agent.consul, 'PUT agent/check/update/service:kept', { Status: 'warning', Output: 'slow' });
    await expect
      .poll(() => fleet.health('kept-kept'))
      .toMatchObject({ state: 'degraded', revision: revision + 1, uid });
    const file = join(agent.dataDir, 'consul.json');
    expect(readFileSync(file, 'utf8')).not.toContain('a-secret');
    writeFileSync(file, '{');
    await expect(agent.restart()).rejects.toThrow('it is damaged');
  });

  it("runs a command only while the agent's file allows it", async () => {
    const agent = await startConsulAgent(fleet, { name: 'exec' });
    const mark = join(tempDir(), 'ran');
    const definition = { Name: 'job', Check: { Args: ['touch', mark], Interval: '1s' } };
    expect(await register(agent, definition)).toMatchObject({
      status: 403,
      body: expect.stringContaining('allowApiExec'),
    });
    expect([await listed(agent), existsSync(mark)]).toEqual([[], false]);
    agent.reload({ name: 'exec', allowApiExec: true, workloads: [] });
    await expect.poll(async () => (await register(agent, definition)).status).toBe(200);
    await expect.poll(() => existsSync(mark)).toBe(true);
    agent.reload({ name: 'exec', workloads: [] });
    await expect.poll(() => listed(agent)).toEqual([]);
  });

  it('deregisters a service that has been critical for DeregisterCriticalServiceAfter, and no other', async () => {
    const agent = await startConsulAgent(fleet, { name: 'reap' });
    await register(agent, { Name: 'gone', Check: { TTL: '1h', DeregisterCriticalServiceAfter: '1s' } });
    await register(agent, { Name: 'well', Check: { ...TTL, DeregisterCriticalServiceAfter: '1s' } });
    await register(agent, { Name: 'failing', Check: { TTL: '1h' } });
    await fleet.clock.runFor(MINUTE / 2);
    expect(await listed(agent)).toEqual(['gone', 'well', 'failing']);
    await fleet.clock.runUntil(expect.poll(() => fleet.health('gone-reap').state).toBe('removed'));
    expect(await listed(agent)).toEqual(['well', 'failing']);
  });

  it('holds a blocking query for longer than one step of its relay', async () => {
    const agent = await startConsulAgent(fleet, { name: 'long' });
    await register(agent, { Name: 'long', Check: TTL });
    const { index } = await ask(agent.consul, 'health/checks/long');
    const answer = ask(agent.consul, `health/checks/long?index=${index}`);
    await fleet.clock.runFor(MINUTE / 2);
    await ask(agent.consul, 'PUT agent/check/fail/service:long?note=broken');
    expect((await answer).body).toMatchObject([{ Status: 'critical', Output: 'broken' }]);
  });

  it('refuses a bad request, and changes nothing', async () => {
    const workloads = [{ name: 'filed', service: 'filed', address: '127.0.0.1' }];
    const agent = await startConsulAgent(fleet, { name: 'bad', workloads });
    await fleet.apply({ apiVersion: 'muster.dev/v1', kind: 'Workload', metadata: { name: 'owned-bad' }, spec: {} });
    for (const [line, body, status, cause, headers] of [
      ['PUT agent/service/register', '{', 400, 'send JSON'],
      ['PUT agent/service/register', 'null', 400, ''],
      ['PUT agent/service/register', { Port: 80 }, 400, 'name'],
      ['PUT agent/service/register', { Name: 'a', Port: 70_000 }, 400, 'Port: '],
      ['PUT agent/service/register', { Name: 'a', Check: { HTTP: 'http://localhost/' } }, 400, 'interval'],
      [
        'PUT agent/service/register',
        { Name: 'a', Check: { ...TTL, DeregisterCriticalServiceAfter: 'soon' } },
        400,
        'not a duration',
      ],
      ['PUT agent/service/register', { Name: 'a', Connect: { SidecarService: {} } }, 400, 'service mesh'],
      ['PUT agent/service/register', { Name: 'a', Tags: ['x'.repeat(600_000)] }, 413, 'too large'],
      ['PUT agent/service/register', { Name: 'filed' }, 409, "in the agent's files"],
      ['PUT agent/service/register', { Name: 'owned' }, 409, 'is managed by'],
      ['PUT agent/service/register', { Name: 'a' }, 403, 'another site', { origin: 'http://example.com' }],
      ['GET agent/service/deregister/filed', undefined, 405, 'use PUT'],
      ['PUT agent/service/deregister/filed', undefined, 404, 'change it there'],
      ['PUT agent/check/register', { Name: 'c', TTL: '1h', ServiceID: 'none' }, 404, 'Unknown service'],
      ['PUT agent/check/pass/none', undefined, 404, 'does not have associated TTL'],
      ['PUT agent/maintenance?enable=true', undefined, 409, 'muster maintenance start --agent bad'],
      ['PUT kv/a', 'x', 501, 'no key-value store'],
      ['GET catalog/nodes?dc=dc9', undefined, 500, 'No path to datacenter'],
      ['GET catalog/nodes?filter=x', undefined, 400, 'filter: '],
    ]) {
      expect(await ask(agent.consul, line, body, headers), `${line} ${cause}`).toMatchObject({
        status,
        body: expect.stringContaining(cause),
      });
    }
    expect(await listed(agent)).toEqual(['filed']);
  });
});

it("takes Muster's tokens in Consul's headers, and keeps an agent to its namespace", async () => {
  const fleet = await startConsulFleet({ secured: true });
  const { url } = fleet.service('consul-api');
  const [agent, token, join] = await Promise.all([
    startConsulAgent(fleet),
    createToken(fleet, 'reader', { namespaces: ['default'] }),
    createToken(fleet, 'agent'),
  ]);
  const statusOf = async (at, path, headers?) => (await ask(at, path, undefined, headers)).status;
  await expect.poll(() => statusOf(url, 'catalog/services', { 'x-consul-token': join })).toBe(403);
  await expect.poll(() => statusOf(url, 'catalog/services', { 'x-consul-token': token })).toBe(200);
  expect(await statusOf(url, 'catalog/services', { authorization: `Bearer ${token}` })).toBe(200);
  expect(await statusOf(url, `catalog/services?token=${token}`)).toBe(200);
  expect(await statusOf(url, `catalog/services?token=${token}&ns=shop`)).toBe(403);
  expect(await statusOf(url, 'catalog/services')).toBe(403);
  expect(await statusOf(url, 'status/leader')).toBe(200);
  expect(await statusOf(agent.consul, 'catalog/services')).toBe(200);
  expect(await statusOf(agent.consul, 'catalog/services?ns=shop')).toBe(403);
  expect(await statusOf(agent.consul, 'catalog/services?ns=shop', { 'x-consul-token': fleet.env.MUSTER_TOKEN })).toBe(
    200,
  );

  const { index } = await ask(url, `catalog/services?token=${token}`);
  const waiting = statusOf(url, `catalog/services?token=${token}&index=${index}`);
  await fleet.muster(['token', 'revoke', token.split('_')[1]]);
  await expect.poll(() => statusOf(url, `catalog/services?token=${token}`)).toBe(403);
  await ask(agent.consul, 'PUT agent/service/register', { Name: 'secret' });
  expect(await waiting).toBe(403);
});
