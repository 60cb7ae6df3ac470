import { allKinds } from '@muster/contracts';
import { fakeClock } from '@muster/testing';
import { expect, it } from 'vitest';
import * as z from 'zod';
import { startFleet } from './support/fleet.ts';

const operationsIn = ({ paths }) =>
  Object.entries<object>(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, rest]) => ({ ...rest, path, method: method.toUpperCase() })),
  );

/** Schemas of the document, closed so that a field that one lacks is an error. */
const closed = (schemas) =>
  JSON.parse(JSON.stringify(schemas).replaceAll('components/schemas', '$defs'), (_key, part) =>
    part?.type === 'object' ? { additionalProperties: false, ...part } : part,
  );

const selector = { matchLabels: { app: 'web' } };
const SPECS = {
  Workload: {
    service: 'web',
    address: '127.0.0.1',
    ports: { http: 80 },
    checks: [{ name: 'beat', ttl: '1h' }],
  },
  WorkloadGroup: { template: { service: 'web' }, checks: [{ name: 'up', tcpSocket: { port: 80 } }] },
  Maintenance: { selector: { matchLabels: { app: 'db' } }, reason: 'a move', until: '2999-01-01T00:00:00Z' },
  WeightOverride: { weight: 2 },
  Namespace: {},
  Mesh: {},
  MeshMember: { meshRef: { namespace: 'shop', name: 'default' } },
  MemberRoll: { members: ['absent'] },
  RemediationPolicy: {
    selector,
    unhealthyConditions: [{ type: 'Live', status: 'False', timeout: '10ms' }],
    maxUnhealthy: 5,
    steps: [{ webhook: { name: 'absent' } }],
    maxAttempts: 1,
  },
  Webhook: { url: 'http://127.0.0.1:1/', secret: 'key', events: { selector } },
  ServicePolicy: { service: 'absent', dependsOn: ['db'], minHealthy: 1, alertAfter: '0s' },
  Silence: { selector },
};

/** Calls operations by name, and holds each request and answer against the document. */
async function clientOf({ url, env }) {
  const document = await (await fetch(`${url}/openapi.json`)).json();
  const $defs = closed(document.components.schemas);
  const uncalled = new Set(operationsIn(document).map(({ operationId }) => operationId));
  const checkers = new Map();
  function check(schema, value, what) {
    const key = JSON.stringify(schema);
    if (!checkers.has(key)) checkers.set(key, z.fromJSONSchema({ ...closed(schema), $defs }));
    expect(checkers.get(key).safeParse(value).error, what).toBeUndefined();
  }

  async function call(id, given = {}, body?) {
    const { method, path, requestBody, responses } = operationsIn(document).find((each) => each.operationId === id);
    const values = { namespace: 'shop', name: 'default', check: 'shutdown', ...given };
    if (body) check(requestBody.content['application/json'].schema, body, `the body of ${id}`);
    const response = await fetch(url + path.replace(/\{(\w+)\}/g, (_all, name) => values[name]), {
      method,
      headers: { authorization: `Bearer ${env.MUSTER_TOKEN}`, 'content-type': 'application/json' },
      body: body && JSON.stringify(body),
    });
    const type = response.headers.get('content-type')?.split(';')[0];
    const { content = {} } = responses[response.status] ?? document.components.responses.Problem;
    expect(Object.keys(content), id).toEqual(expect.arrayContaining(type ? [type] : []));
    if (response.status in responses) uncalled.delete(id);
    if (!content[type]?.schema || type === 'text/event-stream') return response.body?.cancel();
    const answer = await response.json();
    check(content[type].schema, answer, `the answer of ${id}`);
    return answer;
  }
  return { call, uncalled };
}

it('describes what each route takes and gives', async () => {
  const clock = fakeClock({ isTicking: true });
  // Only the built gateway has the console's files.
  const fleet = await startFleet({ secured: true, processes: ['gateway'], clock, env: { MUSTER_CLEANUP_AFTER: '1h' } });
  await Promise.all(['notifier', 'incidents'].map((name) => fleet.startService(name)));
  const { call, uncalled } = await clientOf(fleet);
  for (const [kind, spec] of Object.entries(SPECS)) {
    await call(`put${kind}`, kind === 'Namespace' ? { name: 'shop' } : {}, {
      metadata: { labels: { app: 'web' } },
      spec,
    });
  }
  const items = [{ kind: 'Silence', metadata: { name: 'bulk' }, spec: { selector } }, {}];
  for (const id of ['applyResources', 'deleteResources']) await call(id, {}, { items });
  const config = { namespace: 'shop', name: 'vm-1', workloads: [{ workload: 'default' }] };
  const agent = await fleet.startAgent(config, { ready: true });
  await expect.poll(() => fleet.health('default', 'shop')?.agent).toBe('vm-1');
  await call('runChecks', {}, {});
  await call('setCheck', { check: 'alive' }, { status: 'failing', role: 'liveness' });
  await expect.poll(async () => (await call('listRemediations')).items[0]?.status.outcome).toBeTruthy();
  const repair = (await call('listRemediations')).items[0].metadata.name;
  await call('pauseRepairs', {}, { reason: 'a move' });
  await call('releaseAgents', {}, {});
  await call('revokeToken', { name: (await call('createToken', {}, { role: 'reader' })).id });
  for (const noun of ['Subscription', 'FleetSubscription']) {
    await call(`put${noun}`, {}, { service: 'web' });
    const { receipt } = await call(`pull${noun}`, {}, {});
    for (const verdict of ['extend', 'release']) await call(`${verdict}${noun}`, {}, { receipt });
    const batch = await call(`pullBatchOf${noun}`, {}, { limit: 10 });
    await call(`ack${noun}`, {}, { receipt: batch.items.at(-1).receipt });
  }

  const incident = { name: 'absent-1' };
  await expect.poll(async () => (await call('getIncident', incident)).kind).toBe('Incident');
  const names = { Namespace: 'shop', Agent: 'vm-1', Remediation: repair, Incident: incident.name };
  for (const { name: kind } of allKinds) await call(`get${kind}`, { name: names[kind] ?? 'default' });
  for (const id of uncalled) if (!/^(delete|remove|revoke)/.test(id)) await call(id);
  expect(await call('getWorkload', { name: 'No Name' })).toMatchObject({ status: 400, errors: [{ field: 'name' }] });

  await call('removeCheck', { check: 'alive' });
  await call('deleteServicePolicy');
  await clock.runUntil(expect.poll(async () => (await call('getIncident', incident)).status.state).toBe('resolved'));
  await call('revokeAgent', { name: 'vm-1' });
  await clock.runUntil(agent.stop());
  await clock.runUntil(expect.poll(() => fleet.health('default', 'shop').state).toBe('unknown'));
  for (const id of [...uncalled].reverse()) await call(id, { name: names[id.replace('delete', '')] ?? 'default' });
  expect([...uncalled]).toEqual([]);
});
