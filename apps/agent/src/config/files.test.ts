import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { LARGEST_FILE_BYTES } from '@muster/domain/manifests';
import { tempDir } from '@muster/testing';
import { describe, expect, it } from 'vitest';
import { load } from './test/load.ts';

const CLEAN = `name: vm-1
workloads:
  - name: a
    labels: {version: "1.10", canary: "False"}
    annotations: {owner: Zoë 運用 🚀}
    cleanupAfter: 1m30s
    actions: {restart: {command: [sleep, "1"]}}
    checks:
      - {name: x, periodSeconds: 2, tcpSocket: {port: 80}}
      - {name: y, periodSeconds: 2, tcpSocket: {port: 81}}
`;
const OBJECT = {
  name: 'vm-1',
  workloads: [
    {
      ...{ name: 'a', labels: { version: '1.10', canary: 'False' }, annotations: { owner: 'Zoë 運用 🚀' } },
      ...{ cleanupAfter: '1m30s', actions: { restart: { command: ['sleep', '1'] } } },
      checks: ['x', 'y'].map((name, index) => ({ name, periodSeconds: 2, tcpSocket: { port: 80 + index } })),
    },
  ],
};
const utf16 = (text) => Buffer.from(`\uFEFF${text}`, 'utf16le');

it.each([
  ['a byte-order mark', `\uFEFF${CLEAN}`],
  ['UTF-16 LE', utf16(CLEAN)],
  ['UTF-16 BE', utf16(CLEAN).swap16()],
  ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
  ['comments and empty documents', `---\n# Source: a.yaml\n---\n${CLEAN.replace('\n', '\n---\n')}---\n`],
  ['a List', JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [OBJECT] })],
  ['JSON', JSON.stringify(OBJECT, null, '\t')],
  ['an anchor and a merge key', CLEAN.replace('{name: x', '&x {name: x').replace('y, periodSeconds: 2', 'y, <<: *x')],
  ['unquoted numbers and booleans for text', CLEAN.replaceAll('"', '')],
  ['another spelling of a duration', CLEAN.replace('1m30s', '90s')],
  ['fields that have no value', `${CLEAN}    tags:\nnats:\n`],
])("an agent's file with %s gives the same as a clean one", (_name, content) => {
  const config = load({ 'AGENT.YAML': content });
  expect(config.claims).toMatchObject([{ labels: OBJECT.workloads[0].labels, annotations: { owner: 'Zoë 運用 🚀' } }]);
  expect(config).toEqual(load(CLEAN));
});

it.each([
  ['a tab', CLEAN.replace('    labels', '\tlabels'), ':4: is indented with a tab'],
  ['a repeated key', `${CLEAN}name: vm-2`, ':11: name: is repeated from line 1'],
  [
    'a duration in words',
    CLEAN.replace('1m30s', '5 minutes'),
    ':6: workloads[0].cleanupAfter: "5 minutes" is not a duration; write 5m',
  ],
  [
    'a misspelt field',
    CLEAN.replace('checks', 'chekcs'),
    ':8: workloads[0].chekcs: is not a known field; did you mean checks?',
  ],
  ['checks outside a workload', 'name: a\nchecks: []', ':2: checks: is not a known field'],
  ['too many workloads', `workloads: [${'{},'.repeat(1001)}]`, ':1: workloads: has 1001 entries; give at most 1000'],
  ['too many bytes', '#'.repeat(LARGEST_FILE_BYTES + 1e5), ': is larger than 8 MiB'],
  ['deep nesting', '['.repeat(1e5), ':1: is nested more than'],
  ['an alias bomb', `a: &a ${'x'.repeat(1e5)}\nb: [${Array(100).fill('*a')}]`, ':2: has aliases that expand'],
])("an agent's file with %s is refused, with the place and the cause", (_name, content, want) => {
  expect(() => load(content)).toThrow(`agent.yaml${want}`);
});

it('reads a token that PowerShell has saved', () => {
  const tokenFile = join(tempDir(), 'token');
  writeFileSync(tokenFile, utf16('secret\r\n'));
  expect(load(JSON.stringify({ nats: { tokenFile } })).bus.token).toBe('secret');
});

describe("Consul's definitions", () => {
  const json = JSON.stringify;
  const web = { name: 'web', port: 80, token: 'secret', check: { tcp: ':80', interval: '1s' } };

  it("are read beside the agent's own file, and get the host's name and address", () => {
    const { claims, warnings } = load({
      'agent.yaml': 'name: vm-1',
      'node.json': json({ Check: { Name: 'disk', TTL: '1m' } }),
      'web.json': json({ service: web }),
    });
    const checks = [{ name: 'tcp', dialect: 'consul' }, { name: 'disk' }];
    expect(claims).toMatchObject([
      { name: 'web-vm-1', spec: { service: 'web', address: '192.0.2.7', failOpen: false, checks } },
    ]);
    expect(warnings).toEqual([expect.stringContaining('web.json:1: service.token: has no effect')]);
  });

  it.each([
    ["the host's name", {}, 'host-1'],
    ["the node's name", { 'b.json': '{"node_name": "old"}', 'c.json': '{"node_name": "VM-7"}' }, 'vm-7'],
    ['its own name', { 'b.json': '{"node_name": "vm-7"}', 'muster.yaml': 'name: own' }, 'own'],
  ])('give the agent %s', (_name, files, name) => {
    const { bus, claims } = load({ 'a.json': '{"service": {"name": "web"}}', ...files });
    expect([bus.identity.name, claims[0].name]).toEqual([name, `web-${name}`]);
  });

  it("are read beside Consul's own settings, which are passed over", () => {
    expect(load({ 'a.json': json({ datacenter: 'east', ui: true }), 'b.json': json({ Name: 'db' }) })).toMatchObject({
      claims: [{ name: 'db-host-1' }],
      warnings: [expect.stringContaining("a.json:1: datacenter: is a setting of Consul's own agent, like 1 more")],
    });
  });

  it.each([
    [{ 'web.json': json({ service: { ...web, connect: { native: true } } }) }, 'web.json:1: service.connect: asks for'],
    [
      { 'a.yaml': 'workloads: [{id: web}]', 'web.json': json({ service: web }) },
      'web.json:1: service: is named web-host-1, like',
    ],
    [{ 'a.yaml': 'name: a\naddress: 192.0.2.1' }, 'a.yaml:2: address: is not a known field'],
    [{ 'a.yaml': 'server: nats://192.0.2.1' }, 'a.yaml:1: server: is not a known field'],
    [{ 'a.json': json({ workloads: [], datacenter: 'east' }) }, 'a.json:1: datacenter: is not a known field'],
  ])('are refused in %j', (files, want) => {
    expect(() => load(files)).toThrow(want);
  });
});
