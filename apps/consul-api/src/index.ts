import { isDnsLabel, MusterError, USUAL_PORTS } from '@muster/contracts/core';
import { isRead, requireMethod } from '@muster/domain/consul/api';
import type { Caller } from '@muster/domain/model';
import { createHttpServer, httpSettings, listenUntilEnd, requireOwnSite, requireTls } from '@muster/platform/http';
import { busSettings } from '@muster/platform/nats';
import { defineService, setting, type Format } from '@muster/platform/runtime';
import { Callers } from '@muster/views/callers';
import { consulListener } from '@muster/views/consul';
import { announceProgress, datacenterSettings, openTraffic, viewSettings } from '@muster/views/traffic';
import { serveAgents } from './agents.ts';
import { Fleet } from './fleet.ts';
import { Reads } from './reads.ts';

const NO_TOKEN = 'Permission denied: the request has no token; set CONSUL_HTTP_TOKEN, or the header X-Consul-Token';

const namespaceName: Format<string> = {
  placeholder: 'name',
  parse(given) {
    if (isDnsLabel(given)) return given;
    throw new MusterError('usage', `${JSON.stringify(given)} is not a namespace's name; write one like default`);
  },
};

export const consulApi = defineService({
  name: 'consul-api',
  settings: {
    ...httpSettings(USUAL_PORTS.consulApi),
    ...datacenterSettings,
    defaultNamespace: setting(namespaceName, "the namespace of a request to Consul's API that names none", 'default'),
    ...viewSettings,
    ...busSettings,
  },
  async start(context, settings) {
    const { scope, log } = context;
    if (settings.credentials) requireTls(settings);
    const traffic = openTraffic(context, settings, { packed: true });
    const { store } = traffic;
    const callers = new Callers(store, settings.credentials !== undefined);
    const { mesh, datacenter } = settings;
    let hasLoaded = false;
    const isLoaded = (): boolean => (hasLoaded ||= traffic.hasSynced && store.loaded);
    context.readyWhen('has-loaded', () => (isLoaded() ? undefined : 'consul-api has yet to read the store'));
    const reads = new Reads(context, new Fleet(traffic, { mesh, datacenter }), settings, isLoaded);
    serveAgents(store.bus, callers, reads);
    announceProgress(traffic);
    store.start();

    const listener = consulListener(context, (request) => {
      if (!callers.needsTokens) requireOwnSite(request.raw, settings);
      if (isRead(request.route)) requireMethod('GET', request.raw.method);
      const identify = (): Caller => callers.holderOf(request.token, NO_TOKEN);
      return reads.answer({ target: request, identify, onDeparture: request.onDeparture });
    });
    const url = await listenUntilEnd(context, createHttpServer(context, settings, listener), settings);
    scope.defer(() => reads.release());
    log.info({ url }, 'listening');
    return url;
  },
});
