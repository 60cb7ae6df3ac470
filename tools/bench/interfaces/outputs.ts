import { SECOND } from '@muster/contracts/core';
import { hostAndPort, type Scope } from '@muster/platform/runtime';
import { reservePort } from '@muster/testing/lab';
import { request } from 'undici';
import { waitFor } from '../benchmark.ts';
import { askDns, dnsQuery } from '../dns.ts';
import { metricOf, startService, type RunningService } from '../processes.ts';
import { endpointsOf } from '../xds.ts';
import { ask } from './reads.ts';
import { fail, listen, range, type Row, type Stage } from './stage.ts';

const DNS = { queries: 100_000, clients: 32, warmUpMs: SECOND, ms: 2 * SECOND };
const CHANGES = 10;
const XDS_CLIENTS = 10;
const WEBHOOK = '/v1/namespaces/default/webhooks/bench';

const FLAGS = {
  dns: ['--dns-port'],
  xds: ['--xds-port'],
  'consul-api': ['--port'],
  router: ['--graceful-shutdown-delay', '0s', '--max-shutdown-timeout', '0s', '--http-port'],
};

async function startOutput(
  { natsUrl }: Stage,
  scope: Scope,
  name: keyof typeof FLAGS,
): Promise<RunningService & { port: number }> {
  const port = await reservePort();
  return { ...(await startService(scope, name, natsUrl, ...FLAGS[name], String(port))), port };
}

/** Until it is ready, and with the memory that it has taken by then. */
const starting = (name: keyof typeof FLAGS): Row => ({
  prepare(stage, scope) {
    const job = { pid: 0, run: async () => void (job.pid = (await startOutput(stage, scope, name)).pid) };
    return job;
  },
});

/** The time for so many queries about the large service, while so many of its instances change each second. */
const dns = (type: 'A' | 'SRV', changesPerSecond: number): Row => ({
  isConstant: true,
  async prepare(stage, scope) {
    const { pid, port } = await startOutput(stage, scope, 'dns');
    const answersIn = async (ms: number): Promise<number> =>
      (await askDns(scope, port, [dnsQuery('_grpc._tcp.large.service.muster', type)], DNS.clients, ms)).length;
    await answersIn(DNS.warmUpMs);
    const [start, changed] = [performance.now(), [] as number[]];
    scope.defer(() => stage.agents.change(changed));
    scope.every(5, () => {
      while (changed.length < ((performance.now() - start) * changesPerSecond) / SECOND)
        stage.agents.flip(changed.push(changed.length) - 1);
    });
    return { pid, run: async () => (DNS.queries * DNS.ms) / SECOND / (await answersIn(DNS.ms)) };
  },
});

/** Each of a few changes to the large service, and then `follow`. */
async function changeLarge({ agents }: Stage, follow: (changes: number) => Promise<unknown>): Promise<void> {
  for (const change of range(CHANGES, 1)) await agents.change([0]).then(() => follow(change));
}

const consulApi = (path: string): Row => ({
  async prepare(stage, scope) {
    const { pid, url } = await startOutput(stage, scope, 'consul-api');
    return { pid, run: () => changeLarge(stage, () => ask(url, `${path}?consistent`)) };
  },
});

export const OUTPUTS: Record<string, Row> = {
  dnsStart: starting('dns'),
  dnsAtRest: dns('A', 0),
  dnsChanging: dns('A', 100),
  dnsSrvAtRest: dns('SRV', 0),
  dnsSrvChanging: dns('SRV', 100),
  consulApiService: consulApi('/v1/health/service/large'),
  consulApiChecks: consulApi('/v1/health/state/any'),
  consulApiCatalog: consulApi('/v1/catalog/services'),
  xds: {
    async prepare(stage, scope) {
      const { openXds } = await import('@muster/testing/xds');
      const { pid, port } = await startOutput(stage, scope, 'xds');
      const wanted = endpointsOf('large.default.muster');
      let responses = 0;
      for (let client = 0; client < XDS_CLIENTS; client++) {
        const stream = openXds(scope, hostAndPort('127.0.0.1', port), ({ nonce }) => {
          responses++;
          stream.request({ ...wanted, response_nonce: nonce });
        });
        stream.request(wanted);
      }
      const follow = (changes: number): Promise<void> =>
        waitFor('every client', () => responses >= (changes + 1) * XDS_CLIENTS, { pauseMs: 1 });
      await follow(0);
      return { pid, run: () => changeLarge(stage, follow) };
    },
  },
  routerStart: starting('router'),
  router: {
    async prepare(stage, scope) {
      const { pid, port } = await startOutput(stage, scope, 'router');
      const answers = (status: number) => async (): Promise<boolean> => {
        const { statusCode, body } = await request(`http://127.0.0.1:${port}`, {
          headers: { host: 'watched.default.muster' },
        });
        await body.dump();
        return statusCode === status;
      };
      await waitFor('the router to serve', answers(200));
      const takeOut = (): Promise<unknown> =>
        Promise.all([fail(stage, scope, stage.workloads.watched), waitFor('the router to follow', answers(503))]);
      return { pid, run: takeOut };
    },
  },
  /** The receiver answers only once every event is stored, since `burst` times that. */
  webhook: {
    async prepare(stage, scope) {
      const { gateway, natsUrl, workloads } = stage;
      let [received, open] = [0, (): void => undefined];
      const opened = new Promise<void>((resolve) => (open = resolve));
      const port = await listen(scope, (incoming, response) =>
        incoming.resume().on('end', () => void opened.then(() => response.end(() => received++))),
      );
      const spec = { url: `http://127.0.0.1:${port}`, secret: 'bench', timeout: '1m', events: { types: ['health'] } };
      const notifier = await startService(scope, 'notifier', natsUrl);
      await ask(gateway.url, `PUT ${WEBHOOK} ${JSON.stringify({ spec })}`);
      await waitFor('the Webhook to be taken up', async () => (await metricOf(notifier, 'webhooks')) > 0);
      await fail(stage, scope, workloads.all);
      scope.defer(() => notifier.stop().then(() => ask(gateway.url, `DELETE ${WEBHOOK}`)));
      await stage.whenAtRest();
      return {
        pid: notifier.pid,
        run() {
          open();
          return waitFor('every event', () => received >= workloads.all.length);
        },
      };
    },
  },
};
