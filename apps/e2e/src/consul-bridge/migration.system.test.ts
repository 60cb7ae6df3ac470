import { execFile } from 'node:child_process';
import { Resolver } from 'node:dns/promises';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { spawnTethered } from '@muster/platform/process';
import { onCleanup, startHttpServer, tempDir, testContext } from '@muster/testing';
import { isInstalled, programPath, reservePorts, startConsul } from '@muster/testing/lab';
import { expect, it } from 'vitest';
import { ask } from '../support/consul-api.ts';
import { startFleet } from '../support/fleet.ts';
import { stepsUnder } from '../support/manual.ts';
import { createToken } from '../support/secrets.ts';

const [services, [validate, consulLeave, musterAgent], [musterLeave, consulAgent]] = stepsUnder(
  'docs/migrating.md',
  'Consul',
);
const WEB = { Service: 'web', Address: '127.0.0.1', Tags: ['v1'], Meta: { team: 'blue', path: '/own/metrics' } };

const runConsul = async (args, env) =>
  (await promisify(execFile)(programPath('consul'), args, { env: { ...process.env, ...env } })).stdout;

/** The instances of a service that a reader is told to send traffic to. */
const passing = async (url, service, headers?) =>
  (await ask(url, `health/service/${service}?passing`, undefined, headers)).body
    .map(({ Node, Service }) => ({ ...Service, Node: Node.Node }))
    .sort((a, b) => a.Node.localeCompare(b.Node));

/** A host with the folder of a Consul client, on which the manual's commands run. */
async function prepareHost(fleet, consul, app) {
  const [folder, [http, serf_lan]] = [tempDir(), await reservePorts(2)];
  const { Member } = await consul.call('GET', 'agent/self');
  const check = { http: `http://127.0.0.1:${app.port}/`, interval: '1s' };
  const files = {
    'consul.json': {
      ...{ node_name: 'vm-1', data_dir: tempDir(), bind_addr: '127.0.0.1', disable_update_check: true },
      ...{ retry_join: [`127.0.0.1:${Member.Port}`], ports: { http, serf_lan, dns: -1 } },
    },
    'web.json': {
      service: { name: 'web', address: WEB.Address, port: app.port, tags: WEB.Tags, meta: WEB.Meta, check },
    },
    'muster.yaml': { nats: { url: fleet.nats.url, caFile: fleet.secrets.caFile } },
  };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), JSON.stringify(content));

  const url = `http://127.0.0.1:${http}`;
  const argsOf = ([, ...words]) => words.map((word) => ({ '/etc/consul.d': folder, 8500: String(http) })[word] ?? word);
  const env = {
    MUSTER_NATS_URL: undefined,
    MUSTER_TOKEN: await createToken(fleet, 'agent'),
    XDG_STATE_HOME: tempDir(),
    MUSTER_PORT: '0',
    MUSTER_PEER_PORT: '0',
  };
  return {
    url,
    muster: (command) => fleet.muster(argsOf(command), { env }),
    startMuster: (command) => fleet.spawnMuster(argsOf(command), { env }),
    consul: (command) => runConsul(argsOf(command), { CONSUL_HTTP_ADDR: url }),
    startConsul(command) {
      const child = spawnTethered(programPath('consul'), argsOf(command), { onLine: () => undefined });
      onCleanup(() => child.stop(0).then(() => undefined));
      return child;
    },
    /** As an application does, which tries until the port is served. */
    register: (Name) =>
      expect
        .poll(() => ask(url, 'PUT agent/service/register', { Name, Address: '127.0.0.1' }))
        .toMatchObject({ status: 200 }),
  };
}

it.runIf(isInstalled('consul'))(
  "moves a host and its readers from Consul by the manual's steps, and back",
  async () => {
    const [fleet, consul, app] = await Promise.all([
      startFleet({ secured: true, services: ['registration', 'health-aggregation', 'membership', 'gateway'] }),
      startConsul(testContext().scope),
      startHttpServer(),
    ]);
    const host = await prepareHost(fleet, consul, app);
    const web = { ...WEB, Port: app.port };
    const client = host.startConsul(consulAgent);
    await consul.call('PUT', 'agent/service/register', { Name: 'web', Address: '127.0.0.2' });
    const unmoved = { Node: 'lab', Address: '127.0.0.2' };

    const env = { CONSUL_HTTP_ADDR: consul.url, MUSTER_DNS_PORT: '0', MUSTER_AUDIT_INTERVAL: '100ms' };
    const [bridge, api, dns] = await Promise.all(
      services.map(([, , name, ...args]) => fleet.startService(name, { args, env })),
    );
    expect(await host.muster(validate)).toMatchObject({ code: 0, stdout: expect.stringContaining('has 1 workload') });
    await expect.poll(() => passing(consul.url, 'web')).toMatchObject([unmoved, { ...web, Node: 'vm-1' }]);

    await host.consul(consulLeave);
    await client.exited;
    const agent = host.startMuster(musterAgent);
    await host.register('cache');
    const bridged = { ...web, Node: 'east-127-0-0-1-virtual' };
    await expect.poll(() => passing(consul.url, 'web')).toMatchObject([bridged, unmoved]);
    await expect.poll(() => passing(host.url, 'web')).toMatchObject([{ ...web, Node: 'vm-1', ID: 'web' }]);

    await consul.call('PUT', 'agent/service/deregister/web');
    const token = await createToken(fleet, 'reader');
    const catalogAt = (CONSUL_HTTP_ADDR, more?) => runConsul(['catalog', 'services'], { CONSUL_HTTP_ADDR, ...more });
    await expect.poll(() => catalogAt(consul.url)).toBe('cache\nconsul\nweb\n');
    await expect.poll(() => catalogAt(api.url, { CONSUL_HTTP_TOKEN: token })).toBe('cache\nweb\n');

    await bridge.stop();
    await consul.kill();
    const resolver = new Resolver();
    resolver.setServers([JSON.parse(await dns.waitForLine('answering queries')).address]);
    const read = (service) => passing(api.url, service, { 'x-consul-token': token });
    for (const name of ['v1.web.service.dc1.consul', 'vm-1.node.consul'])
      await expect.poll(() => resolver.resolve4(name)).toEqual(['127.0.0.1']);
    expect(await read('web')).toMatchObject([{ ...web, Node: 'vm-1', ID: 'web' }]);
    await ask(host.url, 'PUT agent/service/deregister/cache');
    await host.register('queue');
    await expect.poll(() => resolver.resolve4('queue.service.consul')).toEqual(['127.0.0.1']);
    await expect.poll(() => read('cache')).toEqual([]);

    await consul.restart();
    await bridge.restart();
    await expect.poll(() => catalogAt(consul.url)).toBe('consul\nqueue\nweb\n');
    await expect.poll(() => passing(consul.url, 'web')).toMatchObject([bridged]);

    expect(await host.muster(musterLeave)).toMatchObject({ code: 0 });
    expect(await agent.exited).toMatchObject({ code: 0 });
    host.startConsul(consulAgent);
    await host.register('queue');
    await expect.poll(() => passing(consul.url, 'web')).toMatchObject([{ ...web, Node: 'vm-1', ID: 'web' }]);
    await expect.poll(() => passing(consul.url, 'queue')).toMatchObject([{ Node: 'vm-1' }]);
    await expect.poll(() => consul.call('GET', 'catalog/nodes')).toMatchObject([{ Node: 'lab' }, { Node: 'vm-1' }]);
  },
);
