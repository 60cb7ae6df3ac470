import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { API_VERSION, kinds, type Incident, type Kind } from '@muster/contracts';
import { SECOND } from '@muster/contracts/core';
import { Client } from '@muster/sdk/client';
import pLimit from 'p-limit';
import { waitFor, type Benchmark } from './benchmark.ts';
import { Deployment } from './deployment.ts';
import { hostsFor, serviceOf, workloadsOn } from './layout.ts';
import { registerFleet } from './load.ts';
import { startNats, startService } from './processes.ts';

const WORKLOADS = 100_000;
/** The default. */
const ALERT_AFTER_MS = 30 * SECOND;

/** Each service depends on the one before it, and on one further down. The first fails, and then all the others. */
export const incidents: Benchmark = async ({ scope, scale, connections }) => {
  const workloads = Math.ceil(WORKLOADS * scale);
  const { url: natsUrl } = await startNats(scope);
  const deployment = await Deployment.start(scope, { natsUrl, workloads, connections });
  await Promise.all(['incidents', 'notifier'].map((name) => startService(scope, name, natsUrl)));
  await registerFleet(deployment, workloads);

  const pages: { at: number; incident: Incident }[] = [];
  const receiver = createServer((request, response) => {
    void json(request).then((event) => {
      const { type, data } = event as { type: string; data: Incident };
      if (type.endsWith('.opened')) pages.push({ at: Date.now(), incident: data });
      response.end();
    });
  });
  await once(receiver.listen(0, '127.0.0.1'), 'listening');
  scope.defer(() => void receiver.close());

  const client = new Client({ url: deployment.service('gateway').url });
  const apply = (kind: Kind, name: string, spec: object): Promise<unknown> =>
    client.apply(
      kind,
      { namespace: 'default', name },
      { apiVersion: API_VERSION, kind: kind.name, metadata: { name }, spec },
    );
  const services = [...new Set(Array.from({ length: workloads }, (_, index) => serviceOf(index)))];
  await pLimit(16).map(services, (name, index) =>
    apply(kinds.ServicePolicy, name, { dependsOn: index === 0 ? [] : [services[index - 1], services[index >> 1]] }),
  );
  const url = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}`;
  await apply(kinds.Webhook, 'on-call', { url, events: { types: ['incident'] } });
  await deployment.whenAtRest();

  await pLimit(128).map(Array(hostsFor(workloads)).keys(), (host) => deployment.change(workloadsOn(host, workloads)));
  await waitFor('the page', () => pages.length > 0);
  await scope.sleep(ALERT_AFTER_MS);
  const [{ at, incident } = { at: NaN, incident: undefined }] = pages;
  const stored = await client.list(kinds.Incident);
  return {
    incidents: { muster: stored.length },
    pages: { muster: pages.length },
    affectedServices: { muster: kinds.Incident.codec.create(stored[0]).status.affected.length },
    pageDelayMs: { muster: at - Date.parse(incident?.status.started ?? '') - ALERT_AFTER_MS },
  };
};
