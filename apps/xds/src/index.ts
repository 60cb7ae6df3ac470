import { USUAL_PORTS } from '@muster/contracts/core';
import { requireTls, tlsSettings } from '@muster/platform/http';
import { busSettings } from '@muster/platform/nats';
import { defineService, port, setting, text } from '@muster/platform/runtime';
import { Callers } from '@muster/views/callers';
import { announceProgress, domainSettings, openTraffic, Resolver, viewSettings } from '@muster/views/traffic';
import { serve } from './server.ts';
import { Services } from './services.ts';

export const xds = defineService({
  name: 'xds',
  endpointPort: 7415,
  settings: {
    host: setting(text('address'), 'where to listen', '127.0.0.1'),
    xdsPort: setting(port, 'the port for xDS clients', String(USUAL_PORTS.xds)),
    ...tlsSettings,
    ...domainSettings,
    ...viewSettings,
    ...busSettings,
  },
  async start(context, settings) {
    const { scope, log } = context;
    if (settings.credentials) requireTls(settings);
    const traffic = openTraffic(context, settings);
    const { store } = traffic;
    const callers = new Callers(store, settings.credentials !== undefined);
    const services = new Services(settings, (key) => {
      const instance = traffic.instance(key);
      return instance && resolver.resolved(instance);
    });
    const resolver: Resolver = new Resolver(context, (change) => services.take(change));
    traffic.changes.on(scope, (change) => resolver.take(change));
    const isLoaded = (): boolean => traffic.hasSynced && (store.loaded || !callers.needsTokens);
    const whenLoaded = store.changes.until(isLoaded, scope.signal).then(() => resolver.settle());
    announceProgress(traffic);
    store.start();
    const address = await serve(context, { ...settings, port: settings.xdsPort }, { services, callers, whenLoaded });
    log.info({ address }, 'serving xDS');
    return address;
  },
});
