import { isMap } from '@muster/contracts/core';
import { startHttpServer, testContext } from '@muster/testing';
import { isInstalled, startConsul } from '@muster/testing/lab';
import { beforeAll, describe, expect, it, vi } from 'vitest';
import { ask, startConsulAgent, startConsulFleet } from './support/consul-api.ts';

const filtered = (path, ...filters) => filters.map((filter) => `${path}?filter=${encodeURIComponent(filter)}`);

const PATHS = [
  ...['datacenters', 'services', 'nodes', 'node/lab', 'node/none', 'node-services/lab', 'node-services/none'].map(
    (path) => `catalog/${path}`,
  ),
  ...['web', 'WEB', 'db', 'plain', 'none', 'web?tag=v1', 'web?tag=v1&tag=Blue', 'web?node-meta=rack:1'].flatMap(
    (name) => [`catalog/service/${name}`, `health/service/${name}`],
  ),
  ...['web?passing', 'db?passing=1', 'db?passing=false', 'web?dc=dc1&stale'].map((name) => `health/service/${name}`),
  ...['checks/web', 'checks/db', 'checks/none', 'node/lab', 'node/none'].map((path) => `health/${path}`),
  ...['any', 'passing', 'warning', 'critical'].map((state) => `health/state/${state}`),
  ...['agent/services', 'agent/checks'],
  ...filtered(
    'health/service/web',
    'Service.Meta.env == prod',
    'Service.Meta.env != prod',
    'v1 in Service.Tags and not Service.Port == 81',
    'Checks.Status == critical',
    'Checks.Status != passing',
    'Service.Meta is empty',
    'path in Service.Meta',
    'Service.ID matches "-[23]$"',
    'Service.Meta.env not matches "x"',
  ),
  ...filtered(
    'catalog/service/web',
    'ServiceTags contains Blue',
    'ServiceMeta["path"] == "/a b"',
    'ServiceWeights.Passing == 5 or ServiceID == "web-3"',
  ),
  ...filtered('catalog/nodes', 'Node == lab', 'Meta.rack == "1"'),
  ...filtered('health/state/any', 'ServiceName == db', 'v1 in ServiceTags'),
  ...filtered('agent/services', 'Tags is not empty'),
  ...filtered('agent/checks', 'Status == warning'),
];

/** The differences, which docs/consul-api.md states. Both sides go through this. */
function comparable(value, key = '') {
  if (Array.isArray(value)) {
    const items = value.filter((item) => item?.ID !== 'consul').map((item) => comparable(item));
    // Consul gives the tags of a whole service in any order, and checks by their ids.
    return ['web', 'db'].includes(key)
      ? items.sort()
      : items.sort((a, b) => (a.CheckID > b.CheckID) - (a.CheckID < b.CheckID));
  }
  if (/Meta$/.test(key) && value === null) return {};
  if (/^(Create|Modify)Index$/.test(key)) return typeof value;
  if (key === 'ID' && /^[\da-f-]{36}$/.test(value)) return 'a UUID';
  if (!isMap(value)) return value;
  if (value.Output === 'initial status') value = { ...value, Output: '' };
  if (value.Type === 'http') value = { ...value, Output: 'in its own words' };
  return Object.fromEntries(
    Object.entries(value)
      .filter(([name]) => name !== 'consul')
      .map(([name, part]) => [name, comparable(part, name)]),
  );
}

describe.runIf(isInstalled('consul'))('beside a real Consul with the same services', () => {
  let real, agent, server;

  beforeAll(async () => {
    const [fleet, app] = await Promise.all([startConsulFleet(), startHttpServer()]);
    [real, agent] = await Promise.all([
      startConsul(testContext().scope, { config: { check_update_interval: '0s' } }),
      startConsulAgent(fleet),
    ]);
    server = fleet.service('consul-api').url;
    const [Address, Check] = ['127.0.0.1', { TTL: '1h' }];
    const writes = [
      [
        'service/register',
        {
          Name: 'web',
          ID: 'web-1',
          Address,
          Port: 81,
          Tags: ['v1', 'Blue'],
          Meta: { env: 'prod', path: '/a b' },
          Check,
        },
      ],
      [
        'service/register',
        {
          Name: 'web',
          ID: 'web-2',
          Address,
          Port: 82,
          Tags: ['v1'],
          Meta: { env: 'dev' },
          Weights: { Passing: 5, Warning: 5 },
          Checks: [Check, { ...Check, Name: 'disk', Notes: 'Is it full?' }],
        },
      ],
      [
        'service/register',
        { Name: 'web', ID: 'web-3', Address: '::1', Port: 83, Check: { HTTP: app.url, Interval: '1s' } },
      ],
      [
        'service/register',
        { Name: 'db', ID: 'DB:5432', Address: 'db.example.com', Port: 5432, Check: { ...Check, CheckID: 'db alive' } },
      ],
      ['service/register', { Name: 'db', ID: 'db-2', Address, Port: 5433, Check: { ...Check, Status: 'passing' } }],
      ['service/register', { Name: 'plain', Address }],
      ['service/register', { Name: 'gone', Address, Check }],
      ['check/register', { Name: 'lag', ServiceID: 'db-2', ...Check, Status: 'passing' }],
      ['service/deregister/gone'],
      ['check/pass/service:web-1?note=fine'],
      ['check/pass/service:web-2:1'],
      ['check/fail/service:web-2:2?note=full'],
      ['check/update/db%20alive', { Status: 'warning', Output: 'slow' }],
      ['service/maintenance/db-2?enable=true&reason=patching'],
    ];
    for (const url of [real.url, agent.consul]) {
      for (const [path, body] of writes)
        expect(await ask(url, `PUT agent/${path}`, body)).toMatchObject({ status: 200 });
    }
    const isSettled = async (url) => {
      expect((await ask(url, 'health/service/web?passing')).body).toHaveLength(2);
      expect((await ask(url, 'health/state/critical')).body).toHaveLength(2);
    };
    await vi.waitFor(() => Promise.all([real.url, server].map(isSettled)), { timeout: 45_000 });
  });

  it.each(PATHS)('answers %s alike', async (path) => {
    const want = await ask(real.url, path);
    for (const url of path.startsWith('agent/') ? [agent.consul] : [agent.consul, server]) {
      const { status, body, index } = await ask(url, path);
      expect([status, comparable(body), index === null]).toEqual([200, comparable(want.body), want.index === null]);
    }
  });

  it.each(['status/leader', 'status/peers'])('answers %s alike, but for the port', async (path) => {
    const [own, want] = await Promise.all(
      [server, real.url].map(async (url) => JSON.stringify((await ask(url, path)).body)),
    );
    expect(own).toBe(want.replace(/:\d+/, ':8300'));
  });

  it('says the same of itself, in the fields that clients read', async () => {
    const { Config, Member } = (await ask(real.url, 'agent/self')).body;
    const { Datacenter, NodeName, Version } = Config;
    expect((await ask(agent.consul, 'agent/self')).body).toMatchObject({
      Config: { Datacenter, NodeName, Version },
      Member: { Name: Member.Name, Status: Member.Status },
    });
  });
});
