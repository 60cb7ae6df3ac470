import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { withSecret } from '@muster/agent/session';
import { tempDir } from '@muster/testing';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { firstAddress } from './host.ts';
import { loadConfig } from './load.ts';
import { load } from './test/load.ts';

describe('a file', () => {
  it('claims a workload from a group, a declared one and one that it describes', () => {
    const config = load(`
namespace: shop
name: vm-1
workloads:
  - {group: web, address: 192.0.2.10, labels: {version: 1.10}, actions: {restart: {command: [systemctl, restart, web]}}}
  - {workload: db-1}
  - {name: cache-1, service: cache, ports: {redis: 6379}, takeOver: true, checks: [{name: up, tcpSocket: {port: redis}}]}`);
    expect(config.bus.identity).toEqual({ namespace: 'shop', name: 'vm-1' });
    expect(config.claims).toMatchObject([
      { name: 'web-192.0.2.10', group: 'web', declared: false, labels: { version: '1.10' }, actions: ['restart'] },
      { name: 'db-1', group: '', declared: true },
      { name: 'cache-1', takeOver: true, spec: { service: 'cache', checks: [{ name: 'up', failureThreshold: 3 }] } },
    ]);
  });

  it('may name a join token that has been deleted, once the agent has joined', () => {
    const [config, dataDir] = [join(tempDir(), 'agent.yaml'), tempDir()];
    writeFileSync(config, 'nats: {tokenFile: token}');
    const busOf = () => loadConfig({ config, dataDir }, { name: 'host-1', env: { MUSTER_TOKEN: 'of-the-shell' } }).bus;
    expect(busOf).toThrow('token does not exist');
    withSecret({ identity: { namespace: 'default', name: 'host-1' }, token: 'join' }, dataDir);
    expect(busOf().token).toBeUndefined();
  });

  it('needs nothing but its workloads, and allows no remote command by default', () => {
    expect(load('{"workloads": []}')).toMatchObject({
      bus: { url: 'nats://127.0.0.1:4222', identity: { namespace: 'default', name: 'host-1' } },
      allowRemoteExec: false,
    });
  });

  it.each([
    { text: 'workloads: [{group: web}]', want: 'web-192.0.2.7' },
    { text: '{network: east, workloads: [{group: web}]}', want: 'web-192.0.2.7-east' },
    { text: '{network: east, workloads: [{group: web, network: west}]}', want: 'web-192.0.2.7-west' },
    { text: 'workloads: [{group: web, address: "2001:db8::1"}]', want: 'web-2001-db8--1' },
    { text: 'workloads: [{group: web, address: "2001:db8::"}]', want: expect.stringMatching(/^web-2001-db8-\w{8}$/) },
    { text: 'workloads: [{group: web, name: mine}]', want: 'mine' },
    { text: 'workloads: [{id: web}]', want: 'web-host-1' },
  ])('names the workload in $text', ({ text, want }) => {
    expect(load(text).claims[0].name).toEqual(want);
  });

  it.each([
    { name: 'a misspelt field', text: 'workloads:\n- grop: web', want: ':2: workloads[0].grop: is not a known field' },
    { name: 'a nameless workload', text: 'workloads:\n- service: a', want: ':2: workloads[0]: says nothing of which' },
    { name: 'two kinds at once', text: 'workloads: [{workload: a, group: b}]', want: 'group: does not go with' },
    { name: 'an id and a name', text: 'workloads: [{id: a, name: b}]', want: 'id: does not go with name' },
    { name: 'a name used twice', text: 'workloads:\n- name: a\n- workload: a', want: ':3: workloads[1]: is named a' },
    { name: 'a URL that is not for NATS', text: 'nats: {url: "http://a"}', want: ':1: nats.url: is not a NATS URL' },
    { name: 'a missing token', text: 'nats: {tokenFile: token}', want: ':1: nats.tokenFile: token does not exist' },
    { name: 'a wrong CA', text: '{nats: {caFile: agent.yaml}}', want: 'nats.caFile: agent.yaml holds no certificate' },
    { name: 'nothing', text: '# to come', want: 'agent.yaml: holds no YAML or JSON' },
    {
      name: 'an unknown port',
      text: 'workloads: [{name: a, ports: {redis: 1}, checks: [{name: up, tcpSocket: {port: reddis}}]}]',
      want: 'checks[0].tcpSocket.port: no port is named "reddis"; did you mean redis?',
    },
  ])('is refused for holding $name', ({ text, want }) => {
    expect(() => load(text)).toThrow(want);
  });

  it('must give the address on a host that has none', () => {
    expect(() => load('workloads: [{group: web}]', { address: undefined })).toThrow('workloads[0]: needs an address');
  });
});

describe('a folder', () => {
  const files = {
    'b.json': '{"name": "vm-1", "workloads": [{"name": "b"}]}',
    'a.yml': 'name: vm-1\nnats: {url: "nats://127.0.0.1:1", tokenFile: token}\nworkloads: [{name: a}]',
    token: 'secret\n',
    '.hidden.yaml': 'not: valid',
    'a.yml~': 'not: valid',
  };

  it('is read in the order of its names, with paths relative to it', () => {
    expect(load(files)).toMatchObject({ bus: { token: 'secret' }, claims: [{ name: 'a' }, { name: 'b' }] });
  });

  it('gives way to a flag', () => {
    expect(load(files, { natsUrl: 'nats://127.0.0.1:2' }).bus.url).toBe('nats://127.0.0.1:2');
  });

  it('keeps its token although MUSTER_TOKEN is set, and says so', () => {
    const env = { MUSTER_TOKEN: 'other' };
    expect(load(files, { env })).toMatchObject({
      bus: { token: 'secret' },
      warnings: [expect.stringContaining('MUSTER_TOKEN')],
    });
    expect(load('workloads: []', { env })).toMatchObject({ bus: { token: 'other' }, warnings: [] });
  });

  it('has all of its clashes named, each with both places', () => {
    expect(() => load({ ...files, 'c.yaml': '\nname: vm-2\nworkloads: [{name: a}]' })).toThrow(
      [
        "the agent's configuration has 2 problems:",
        'c.yaml:2: name: differs from that at a.yml:1; set it in one place',
        'c.yaml:3: workloads[0]: is named a, like the workload at a.yml:3; rename or remove one',
      ].join('\n'),
    );
  });

  it('names a file that cannot be read', () => {
    const config = tempDir();
    mkdirSync(join(config, 'a.yaml'));
    expect(() => loadConfig({ config })).toThrow('a.yaml: is a folder');
    expect(() => loadConfig({ config: join(config, 'absent') })).toThrow('absent: does not exist');
  });
});

describe("Istio's variables", () => {
  const env = {
    ISTIO_META_AUTO_REGISTER_GROUP: 'web',
    ISTIO_META_WORKLOAD_ENTRY: 'db-1',
    ISTIO_META_NETWORK: 'east',
    ISTIO_META_ENABLE_HBONE: 'true',
    ISTIO_METAJSON_LABELS: '{"app": "web", "istio-locality": "eu.west.a"}',
    ISTIO_NAMESPACE: 'shop',
    ISTIO_SVC_IP: '192.0.2.10',
    SERVICE_ACCOUNT: 'web',
  };

  it('are enough by themselves, and a group wins over an entry', () => {
    const { bus, serviceAccount, claims } = load(undefined, { env });
    expect([bus.identity.namespace, serviceAccount]).toEqual(['shop', 'web']);
    expect(claims).toMatchObject([{ name: 'web-192.0.2.10-east', group: 'web', spec: { locality: 'eu/west/a' } }]);
    expect(claims[0].labels).toEqual({ app: 'web', 'networking.istio.io/tunnel': 'http' });
  });

  it('take a locality with slashes, which no label could hold', () => {
    const { claims } = load(undefined, { env: { ...env, ISTIO_METAJSON_LABELS: '{"istio-locality": "eu/w.1"}' } });
    expect(claims[0].spec.locality).toBe('eu/w.1');
  });

  it('name an entry', () => {
    const { claims } = load(undefined, { env: { ...env, ISTIO_META_AUTO_REGISTER_GROUP: '' } });
    expect(claims).toMatchObject([{ name: 'db-1', declared: true }]);
  });

  it('give way to the file', () => {
    const config = load('{namespace: mine, workloads: [{group: web, address: 192.0.2.10, tags: [own]}]}', { env });
    expect(config).toMatchObject({ bus: { identity: { namespace: 'mine' } }, claims: [{ spec: { tags: ['own'] } }] });
  });

  it('give one workload or an error that names the variable, whatever one of them holds', () => {
    const value = fc.oneof(fc.string(), fc.json({ maxDepth: 2 }));
    fc.assert(
      fc.property(fc.constantFrom(...Object.keys(env), 'POD_NAME'), value, (variable, text) => {
        try {
          return (
            loadConfig({}, { name: 'a', address: '192.0.2.7', env: { ...env, [variable]: text } }).claims.length === 1
          );
        } catch (error) {
          return error.code === 'invalid' && error.message.includes(`${variable}: `);
        }
      }),
      { seed: 1, numRuns: 500 },
    );
  });

  it('count for nothing without a group or an entry', () => {
    expect(load('workloads: []', { env: { POD_NAMESPACE: 'shop' } }).bus.identity.namespace).toBe('default');
    expect(() => load(undefined)).toThrow('give --config or --consul-api, or set ISTIO_META_AUTO_REGISTER_GROUP');
  });

  it.each([
    { variable: 'ISTIO_METAJSON_LABELS', value: '{app}', want: 'is not JSON' },
    { variable: 'ISTIO_METAJSON_LABELS', value: '[]', want: 'is not an object' },
    { variable: 'ISTIO_METAJSON_LABELS', value: '{"a b": "c"}', want: '"a b" is not a valid key' },
    { variable: 'INSTANCE_IP', value: '192.0.2.999', want: '"192.0.2.999" is not an IP address' },
  ])('are refused if $variable is $value', ({ variable, value, want }) => {
    expect(() => load(undefined, { env: { ...env, [variable]: value } })).toThrow(`${variable}: ${want}`);
  });
});

it.each([
  { name: 'IPv4 ahead of IPv6', addresses: ['2001:db8::1', '192.0.2.7', '192.0.2.8'], want: '192.0.2.7' },
  { name: 'IPv6 if there is nothing else', addresses: ['fe80::1', '2001:db8::1'], want: '2001:db8::1' },
  { name: 'none that is link-local', addresses: ['169.254.1.1', 'fe80::1'], want: undefined },
])("the host's first address is $name", ({ addresses, want }) => {
  const eth0 = addresses.map((address) => ({ address, family: address.includes(':') ? 'IPv6' : 'IPv4' }));
  expect(firstAddress({ lo: [{ address: '127.0.0.1', family: 'IPv4', internal: true }], eth0 })).toBe(want);
});
