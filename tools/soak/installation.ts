import { Resolver } from 'node:dns/promises';
import { credentials } from '@grpc/grpc-js';
import { kinds } from '@muster/contracts';
import { SECOND } from '@muster/contracts/core';
import { reservePorts } from '@muster/testing/lab';
import { openXds } from '@muster/testing/xds';
import { request } from 'undici';
import { FLEET_NAMESPACE } from '../chaos/history.ts';
import { Operator, WEBHOOK_SECRET } from '../chaos/operator.ts';
import { endpointsRequest } from '../chaos/parts/xds.ts';
import { serve } from '../chaos/serve.ts';
import { Services } from '../chaos/services.ts';
import type { Stage } from '../chaos/stage.ts';
import { keepRunning, until } from '../chaos/until.ts';
import { Churn, POLICY } from './churn.ts';
import { FLAGS } from './retention.ts';

/** Starts the services that agents' churn reaches, a client of each, and the churn. */
export async function install(stage: Stage): Promise<{ services: Services; churn: Churn }> {
  const { scope, secrets, dispatcher, abort } = stage;
  const services = new Services(stage, FLAGS);
  await services.startEssential();
  const [dnsPort, xdsPort, httpPort] = (await reservePorts(3)).map(String) as [string, string, string];
  const [consul] = await Promise.all([
    services.start('consul-api', { replicas: 1 }),
    services.start('dns', { replicas: 1, flags: ['--dns-port', dnsPort] }),
    services.start('xds', { replicas: 1, flags: ['--xds-port', xdsPort] }),
    services.start('router', { replicas: 1, flags: ['--http-port', httpPort] }),
    services.start('incidents'),
    services.start('notifier'),
  ]);

  const clients = services.clients(10 * SECOND);
  const operator = new Operator(stage, clients, [{ name: POLICY, targets: [], maxUnhealthy: 100, maxInFlight: 100 }]);
  const url = `http://127.0.0.1:${await serve(stage, (_, response) => response.end())}`;
  operator.declare(kinds.Webhook, 'events', { url, secret: WEBHOOK_SECRET, events: {} });
  await until('the manifests to be applied', stage, () => operator.setUp());
  const { signal } = scope;
  for (const client of clients) {
    keepRunning(stage, async () => {
      const watch = client.watch({}, { signal });
      while (!(await watch.next()).done);
    });
  }
  keepRunning(stage, async () => {
    const { subscriptions } = stage.dice.pick(clients);
    await subscriptions.work(
      await subscriptions.ensure({ namespace: FLEET_NAMESPACE, name: 'all' }, {}),
      () => undefined,
      { signal },
    );
  });

  const churn = new Churn(stage, (await services.createToken('agent'))?.token);
  const token = (await services.createToken('reader'))?.token;
  const resolver = new Resolver();
  resolver.setServers([`127.0.0.1:${dnsPort}`]);
  let nonce = '';
  const security = secrets && credentials.createSsl(Buffer.from(secrets.ca));
  const xds = openXds(scope, `localhost:${xdsPort}`, (response) => (nonce = response.nonce), security);
  scope.every(2 * SECOND, () => {
    const { service } = churn;
    xds.request({ ...endpointsRequest([service], token), response_nonce: nonce });
    // The service may be so new that it has no records.
    resolver.resolve4(`${service}.service.muster`).catch(() => undefined);
    request(`${consul.url}/v1/health/service/${service}`, { dispatcher, headers: { 'x-consul-token': token } })
      .then(({ body }) => body.json())
      .catch((error: unknown) => scope.isOver() || abort(error));
  });
  return { services, churn };
}
