import { MusterError, SECOND, USUAL_PORTS } from '@muster/contracts/core';
import { busSettings } from '@muster/platform/nats';
import {
  defineService,
  ipAddress,
  networkList,
  port,
  secondsOrDuration,
  setting,
  type Format,
} from '@muster/platform/runtime';
import {
  announceProgress,
  datacenterSettings,
  domainSettings,
  NodeView,
  openTraffic,
  viewSettings,
} from '@muster/views/traffic';
import { clientFilter } from './clients.ts';
import { respond } from './respond.ts';
import { serve } from './server.ts';
import { Zone } from './zone.ts';

const LONGEST_TTL = 86_400;
/** Leaves room in a name for the target of an SRV record. */
const LONGEST_DOMAIN = 200;

const ttlSeconds: Format<number> = {
  placeholder: 'duration',
  parse(given) {
    const seconds = secondsOrDuration.parse(given) / SECOND;
    if (Number.isInteger(seconds) && seconds <= LONGEST_TTL) return seconds;
    throw new MusterError('invalid', `${JSON.stringify(given)} is not a TTL; write whole seconds up to 24h, like 5s`);
  },
};

export const dns = defineService({
  name: 'dns',
  endpointPort: 7409,
  settings: {
    bind: setting(ipAddress, 'where to take queries', '127.0.0.1'),
    dnsPort: setting(port, 'the port for queries, over UDP and TCP', String(USUAL_PORTS.dns)),
    clientNetworks: setting(networkList, 'whose queries are answered; by default all but public addresses'),
    dnsTtl: setting(ttlSeconds, 'how long a DNS answer may be cached', '0s'),
    ...domainSettings,
    ...datacenterSettings,
    ...viewSettings,
    ...busSettings,
  },
  async start(context, settings) {
    const { scope, log, metrics } = context;
    const { domain, mesh, datacenter } = settings;
    if (domain.length > LONGEST_DOMAIN || domain.split('.').some(({ length }) => length > 63)) {
      const cure = `keep it within ${LONGEST_DOMAIN} characters, and each label within 63`;
      throw new MusterError('usage', `--domain is too long for DNS; ${cure}`);
    }
    const view = openTraffic(context, settings);
    const zone = new Zone({ domain, mesh, datacenter, ttl: settings.dnsTtl }, new NodeView(view, mesh), view);
    view.changes.on(scope, (change) => zone.take(change));
    view.firstSync.on(scope, () => (zone.isLoaded = true));
    announceProgress(view);
    view.store.start();

    const mayAsk = clientFilter(log, settings.clientNetworks);
    const queries = metrics.counter('dns_queries_total', 'Queries, by response code', ['transport', 'code']);
    const address = await serve(
      context,
      { host: settings.bind, port: settings.dnsPort },
      (message, transport, client) => {
        try {
          const response = respond(zone, message, transport, mayAsk(client));
          queries.inc({ transport, code: response?.code ?? 'none' });
          return response?.bytes;
        } catch (error) {
          log.error({ err: error }, 'cannot answer a query');
          return undefined;
        }
      },
    );
    log.info({ address, domain }, 'answering queries');
    return address;
  },
});
