import { metricIn, onCleanup, startNats, startPublisher, startService } from '@muster/testing';
import { envoyType, openXds } from '@muster/testing/xds';
import { expect, it } from 'vitest';
import { xds } from './index.ts';

const TYPES = {
  listeners: 'listener.v3.Listener',
  routes: 'route.v3.RouteConfiguration',
  clusters: 'cluster.v3.Cluster',
  endpoints: 'endpoint.v3.ClusterLoadAssignment',
};
const urlOf = (type) => `type.googleapis.com/envoy.config.${TYPES[type]}`;
const [WEB, DB] = ['web.default.muster', 'db.default.muster'];

/** As Envoy's own definitions read it. */
function unpack({ type_url, value }) {
  const type = envoyType(type_url);
  return type.toObject(type.decode(value), { enums: String, longs: Number });
}

async function start() {
  const nats = await startNats();
  const put = await startPublisher(nats);
  await put('web', 'web-1');
  await put('db', 'db-1');
  const service = await startService(xds, { env: { MUSTER_NATS_URL: nats.url }, args: ['--xds-port', '0'] });
  const { address } = JSON.parse(await service.waitForLine('serving xDS'));
  const metric = async (name) => metricIn(await (await fetch(`${service.url}/metrics`)).text(), `muster_xds_${name}`);

  function connect() {
    const unread = [];
    const stream = openXds({ defer: onCleanup }, address, (response) => unread.push(response));
    const nonces = {};
    const ask = (type, resource_names = [], more = {}) =>
      stream.request({
        node: { id: 'test' },
        type_url: urlOf(type),
        resource_names,
        response_nonce: nonces[type],
        ...more,
      });
    async function next(type) {
      await expect.poll(() => unread.length).toBeGreaterThan(0);
      const { type_url, nonce, resources } = unread.shift();
      expect(type_url).toBe(urlOf(type));
      nonces[type] = nonce;
      return resources.map(unpack);
    }
    return { ask, next, unread, ended: stream.ended };
  }
  return { put, service, metric, connect };
}

const portsIn = ({ endpoints = [] }) =>
  endpoints.flatMap(({ lb_endpoints }) =>
    lb_endpoints.map(({ endpoint }) => endpoint.address.socket_address.port_value),
  );

it('gives an Envoy a listener, and routes and clusters that follow the services', async () => {
  const { put, connect } = await start();
  const envoy = connect();
  envoy.ask('clusters');
  const [db, web] = await envoy.next('clusters');
  expect(db.name).toBe(DB);
  expect(web).toMatchObject({
    name: WEB,
    type: 'EDS',
    eds_cluster_config: { eds_config: { ads: {}, resource_api_version: 'V3' } },
  });
  expect(web.common_lb_config).toEqual({ locality_weighted_lb_config: {} });
  expect(Object.values(web.typed_extension_protocol_options).map(unpack)).toEqual([
    { use_downstream_protocol_config: { http_protocol_options: {}, http2_protocol_options: {} } },
  ]);
  envoy.ask('clusters');
  envoy.ask('listeners');
  const [{ address, filter_chains }] = await envoy.next('listeners');
  expect(address).toEqual({ socket_address: { address: '127.0.0.1', port_value: 15001 } });
  const { rds } = unpack(filter_chains[0].filters[0].typed_config);
  envoy.ask('routes', [rds.route_config_name]);
  expect((await envoy.next('routes'))[0].virtual_hosts[1]).toEqual({
    name: WEB,
    domains: [WEB],
    routes: [{ match: { prefix: '' }, route: { cluster: WEB, timeout: {} } }],
  });
  envoy.ask('routes', [rds.route_config_name]);

  await put('db', 'db-1', { state: 'removed' });
  expect((await envoy.next('clusters')).map(({ name }) => name)).toEqual([WEB]);
  expect((await envoy.next('routes'))[0].virtual_hosts).toHaveLength(1);
});

it('sends a change only to those who watch its service, and only if it changes their endpoints', async () => {
  const { put, connect, metric } = await start();
  const [first, second] = [connect(), connect()];
  for (const [client, names] of [
    [first, [WEB, DB]],
    [second, [DB]],
  ]) {
    client.ask('endpoints', names);
    expect(await client.next('endpoints')).toHaveLength(names.length);
    client.ask('endpoints', names);
  }
  await put('db', 'db-1', { state: 'degraded' });
  await put('web', 'web-2', { ports: { grpc: 9 } });
  expect((await first.next('endpoints')).map(portsIn)).toEqual([[8080, 9]]);
  expect(await metric('responses_total')).toBe(3);
});

it('merges the changes for a client that does not answer, and holds up no other', async () => {
  const { put, connect } = await start();
  const [slow, quick] = [connect(), connect()];
  for (const client of [slow, quick]) {
    client.ask('endpoints', [WEB]);
    await client.next('endpoints');
  }
  for (const port of [1, 2, 3]) {
    quick.ask('endpoints', [WEB]);
    await put('web', 'web-1', { ports: { grpc: port } });
    expect((await quick.next('endpoints')).map(portsIn)).toEqual([[port]]);
  }
  expect(slow.unread).toEqual([]);
  slow.ask('endpoints', [WEB]);
  expect((await slow.next('endpoints')).map(portsIn)).toEqual([[3]]);
});

it('logs and counts a rejection, does not repeat the response, and sends the next change', async () => {
  const { put, connect, service, metric } = await start();
  const client = connect();
  client.ask('endpoints', [WEB]);
  await client.next('endpoints');
  client.ask('endpoints', [WEB], { error_detail: { code: 3, message: 'not to my taste' } });
  expect(await service.waitForLine('has rejected')).toContain('not to my taste');
  expect([await metric('rejections_total'), await metric('responses_total')]).toEqual([1, 1]);
  await put('web', 'web-1', { state: 'removed' });
  expect((await client.next('endpoints')).map(portsIn)).toEqual([[]]);
});

it('sends a service again to a client that dropped it and names it anew', async () => {
  const client = (await start()).connect();
  client.ask('endpoints', [WEB, DB]);
  await client.next('endpoints');
  client.ask('endpoints', [DB]);
  client.ask('endpoints', [WEB, DB]);
  expect((await client.next('endpoints')).map(({ cluster_name }) => cluster_name)).toEqual([WEB]);
});

it('ends the stream of a client that names too many services', async () => {
  const client = (await start()).connect();
  client.ask('endpoints', Array(10_001).fill(WEB));
  expect((await client.ended).details).toContain('at most 10000 services');
});

it('resolves a host name, which clients do not', async () => {
  const { put, connect } = await start();
  const client = connect();
  client.ask('endpoints', ['named.default.muster']);
  expect((await client.next('endpoints')).map(portsIn)).toEqual([[]]);
  client.ask('endpoints', ['named.default.muster']);
  await put('named', 'named-1', { address: 'localhost' });
  const [{ endpoints }] = await client.next('endpoints');
  expect(endpoints[0].lb_endpoints[0].endpoint.address.socket_address.address).toBe('127.0.0.1');
});
