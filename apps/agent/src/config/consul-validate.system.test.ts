import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from '@muster/testing';
import { isInstalled, programPath } from '@muster/testing/lab';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { readConfig } from './load.ts';
import { DIFFERENCES, ordinaryService, REFUSED_BY_BOTH } from './test/definitions.ts';
import { load } from './test/load.ts';

function folderOf(files) {
  const folder = tempDir();
  const settings = `data_dir = "${tempDir()}"\nbind_addr = "127.0.0.1"\nenable_local_script_checks = true\n`;
  for (const [name, text] of Object.entries({ 'consul.hcl': settings, ...files }))
    writeFileSync(join(folder, name), text);
  return folder;
}

const validate = (folder) => spawnSync(programPath('consul'), ['validate', folder], { encoding: 'utf8' });

/** Consul's errors name a service by its place in the list, by its name or by a check's id, so each gets its number. */
function numbered(service, number) {
  const mark = `n${number}n`;
  const check = service.check && Object.keys(service.check).length > 0 ? { ...service.check, id: mark } : service.check;
  return { ...service, name: service.name && `${service.name}${mark}`, check };
}

/** Consul finds errors in stages, so those that it names are taken out until it accepts the rest. */
function acceptedByConsul(services) {
  for (let rest = services; ;) {
    const { status, stderr } = validate(folderOf({ 'services.json': JSON.stringify({ services: rest }) }));
    if (status === 0) return rest;
    const named = [
      ...Array.from(stderr.matchAll(/services\[(\d+)\]/g), ([, place]) => rest[place]),
      ...Array.from(stderr.matchAll(/n(\d+)n/g), ([, number]) => services[number]),
    ];
    const others = rest.filter((service) => !named.includes(service));
    if (others.length === rest.length) throw new Error(`consul validate names no service: ${stderr}`);
    rest = others;
  }
}

function refusalOf(service) {
  try {
    expect(load({ 'a.json': JSON.stringify({ service }) }).claims).toHaveLength(1);
    return undefined;
  } catch (error) {
    return error.message;
  }
}

describe.runIf(isInstalled('consul'))('consul validate and the agent', () => {
  it('agree on generated services, but for the differences that the manual states', () => {
    const oddities = [
      ...REFUSED_BY_BOTH.map((form) => ({ form, acceptedBy: 'neither' })),
      ...Object.values(DIFFERENCES).flatMap(({ forms, acceptedBy }) => forms.map((form) => ({ form, acceptedBy }))),
    ];
    const cases = [...Array(240).fill({ acceptedBy: 'both' }), ...oddities, ...oddities];
    const services = fc
      .sample(ordinaryService, { seed: 1, numRuns: cases.length })
      .map((service, number) => numbered({ ...service, ...cases[number].form }, number));

    const accepted = new Set(acceptedByConsul(services));
    const surprises = services.flatMap((service, number) => {
      const refusal = refusalOf(service);
      const found = accepted.has(service) ? (refusal ? 'consul' : 'both') : refusal ? 'neither' : 'muster';
      const isPlaced = refusal === undefined || /^a\.json:1: service/m.test(refusal);
      return found === cases[number].acceptedBy && isPlaced ? [] : [{ ...cases[number], found, refusal, number }];
    });
    expect(surprises).toEqual([]);

    const [, table] = readFileSync('docs/consul-definitions.md', 'utf8').split('## Differences from `consul validate`');
    const stated = Array.from(table.matchAll(/^\| (\w.*?) +\|/gm), ([, name]) => name).slice(1);
    expect(stated).toEqual(Object.keys(DIFFERENCES));
  });

  it('both accept a folder of settings, HCL, JSON and other files', async () => {
    const config = folderOf({
      'comments.hcl': '# server = true\n',
      'empty.json': '{}',
      'acl.json': '{"acl": {"enabled": false}, "connect": {"enabled": true}, "ports": {"grpc": 8502}}',
      'node.json': '{"check": {"name": "disk", "ttl": "1m"}}',
      'web.hcl': 'service {\n  name = "Web_1"\n  check {}\n  meta {}\n}\n',
      'old.json': '{"service": {"name": "db", "port": 1}}',
      'replaced.json': '{"service": {"name": "db", "port": 2}}',
      'consul.env': 'A=b',
    });
    expect(validate(config)).toMatchObject({ status: 0 });
    const { claims } = await readConfig({ config }, { name: 'vm-1', address: '192.0.2.7', env: {} });
    expect(claims.map(({ spec }) => spec)).toMatchObject([
      { service: 'db', address: '127.0.0.1', ports: { default: 2 }, checks: [{ name: 'disk' }] },
      { service: 'Web_1', checks: [{ name: 'disk' }] },
    ]);
  });
});
