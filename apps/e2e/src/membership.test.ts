import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { blocksOf } from './support/manual.ts';
import { manifest } from './support/scenarios.ts';

const services = ['registration', 'health-aggregation', 'membership', 'gateway'];

let fleet;
beforeAll(async () => void (fleet = await startFleet({ services })));

/** For manifests whose selectors and names would meet the namespaces of other tests. */
const startOwnFleet = () => startFleet({ services: ['membership', 'gateway'] });
const run = (line, own = fleet) => own.muster(line.split(' '));
const get = async (path, { url } = fleet) => (await fetch(`${url}/v1/${path}`)).json();

it("does what the manual's examples say", async () => {
  const blocks = (language) => blocksOf('docs/membership.md', language);
  const own = await startOwnFleet();
  await own.apply(blocks('yaml'));
  await expect
    .poll(async () => (await get('namespaces/edge/memberrolls/default', own)).status)
    .toMatchObject({ configuredMembers: ['search', 'shop', 'team-maps'], pendingMembers: ['billing'] });
  const columns = (table) =>
    table
      .trim()
      .split('\n')
      .map((line) => line.split(/ +/, 2));
  expect(columns((await run('get namespaces', own)).stdout)).toEqual(columns(blocks('text')[0]));
});

it('says that a namespace is in no mesh, and has events follow it in and out', async () => {
  const advice = 'the namespace lone is in no mesh, so its workloads get no traffic; run "muster mesh join lone"';
  const spec = { service: 'web', address: '192.0.2.10', ports: { http: 80 } };
  const input = JSON.stringify(manifest('Workload', 'web-1', spec, { namespace: 'lone' }));
  expect((await fleet.muster(['apply', '-f', '-'], { input })).stderr).toContain(advice);
  const agent = await fleet.startAgent({ namespace: 'lone', name: 'vm', workloads: [{ workload: 'web-1' }] });
  await agent.waitForLine(JSON.stringify(advice));
  const [listed, explained] = await Promise.all(
    ['get workloads -n lone', 'explain web-1 -n lone'].map((line) => run(line)),
  );
  expect(listed.stderr).toContain(advice);
  expect(explained.stdout).toMatch(/gets no traffic[^]*in no mesh[^]*muster mesh join lone/);

  const watch = fleet.spawnMuster(['watch', '--mesh', 'muster-system/default', '-o', 'json']);
  expect((await run('mesh join lone')).stdout).toBe('namespace/lone is in the mesh muster-system/default\n');
  await expect.poll(() => watch.stdout.join()).toContain('"mesh":"muster-system/default"');
  expect((await run('get workloads -n lone')).stdout).toMatch(/web-1 .* muster-system\/default/);
  expect((await get('health?mesh=edge/prod')).items).toEqual([]);
  expect((await get('namespaces/lone/workloads/web-1/explain')).traffic).toMatchObject({ receives: true, causes: [] });

  expect(await run('mesh join lone --mesh edge/prod')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('cannot change'),
  });
  expect((await run('mesh leave lone')).stdout).toBe('namespace/lone is in no mesh\n');
  await expect.poll(() => fleet.health('web-1', 'lone').mesh).toBe('');
});

it('says what keeps a namespace in its mesh', async () => {
  expect(await run('mesh leave default')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('add default to spec.exclude of the MemberRoll muster-system/default'),
  });
});

it('leaves a member alone that has joined already', async () => {
  const spec = { meshRef: { namespace: 'muster-system', name: 'default' } };
  await fleet.apply(manifest('MeshMember', 'default', spec, { namespace: 'twice', labels: { team: 'a' } }));
  expect(await run('mesh join twice')).toMatchObject({ code: 0 });
  expect((await get('namespaces/twice/meshmembers/default')).metadata.labels).toEqual({ team: 'a' });
});

it('writes nothing of an apply with two meshes for one namespace', async () => {
  const input = JSON.stringify(['a', 'b'].map((name) => manifest('Mesh', name, {}, { namespace: 'pair' })));
  const stderr = expect.stringMatching(/the Mesh a is for the namespace pair too.*\n.*nothing was written/);
  expect(await fleet.muster(['apply', '-f', '-'], { input })).toEqual({ code: 1, stdout: '', stderr });
  expect((await get('namespaces/pair/meshes')).items).toEqual([]);
});

it('merges a wave of joins for a client that watches the roll', async () => {
  const names = Array.from({ length: 100 }, (_, index) => `wave-${index}`);
  const roll = (members) => manifest('MemberRoll', 'default', { members }, { namespace: 'sea' });
  const namespaces = names.map((name) => manifest('Namespace', name, {}));
  await fleet.apply([manifest('Mesh', 'm', {}, { namespace: 'sea' }), roll([]), ...namespaces]);
  const watch = fleet.spawnMuster(['get', 'memberrolls', '-n', 'sea', '--watch']);
  await watch.waitForLine(/0\/0/);
  await fleet.apply(roll(['wave-*']));
  await watch.waitForLine(/100\/100/);
  expect(watch.stdout.length).toBeLessThan(names.length);
});

it.runIf(process.env.MUSTER_UPSTREAM_DIR)("applies Maistra's own manifests", async () => {
  const folder = join(process.env.MUSTER_UPSTREAM_DIR, 'manifests/maistra');
  const own = await startOwnFleet();
  const homes = { 'control-plane-v1-minimal.yaml': 'old-system', 'member.yaml': 'bookinfo', 'member-pr250.yaml': 'pr' };
  for (const file of readdirSync(folder).filter((name) => name.endsWith('.yaml'))) {
    const [path, namespace] = [join(folder, file), homes[file] ?? 'istio-system'];
    // The RBAC example holds nothing for Muster.
    if (file.includes('rbac')) expect((await run(`apply -f ${path}`, own)).stderr).toContain('is not for Muster');
    else await own.apply(readFileSync(path, 'utf8'), { namespace });
  }
  await expect.poll(async () => (await get('namespaces/bookinfo', own)).status.mesh).toBe('istio-system/minimal');
});

it('deletes a mesh that has members only by force', async () => {
  await fleet.apply([
    manifest('Mesh', 'busy', {}, { namespace: 'hub' }),
    manifest('MeshMember', 'default', { meshRef: { namespace: 'hub', name: 'busy' } }, { namespace: 'spoke' }),
  ]);
  const meshOfSpoke = async () =>
    (await get('namespaces')).items.find(({ metadata }) => metadata.name === 'spoke')?.status.mesh;
  await expect.poll(meshOfSpoke).toBe('hub/busy');
  const remove = (query) => fetch(`${fleet.url}/v1/namespaces/hub/meshes/busy${query}`, { method: 'DELETE' });
  await expect
    .poll(async () => (await (await remove('?dryRun=true')).json()).detail)
    .toBe(
      'deleting Mesh hub/busy would stop the traffic to its namespaces (spoke); take them out of it first, or use --force',
    );
  expect([(await remove('')).status, (await remove('?force=true')).status]).toEqual([409, 200]);
  await expect.poll(meshOfSpoke).toBe('');
});
