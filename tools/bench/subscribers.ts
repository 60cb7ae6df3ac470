import { Agent, get, type IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import type { Scope } from '@muster/platform/runtime';
import { startConsul } from '@muster/testing/lab';
import pLimit from 'p-limit';
import { AgentFleet } from './agents.ts';
import { percentile, waitFor, type Benchmark } from './benchmark.ts';
import { startNats, startService } from './processes.ts';
import { Subscriber } from './subscriber.ts';

const SUBSCRIBERS = 1000;
const DIALS_IN_FLIGHT = 50;
const WARM_UP_CHANGES = 5;
const CHANGES = 30;
/** Lets every blocking query be asked again and come to rest, so that Consul is not timed while it takes them in. */
const REST_MS = 500;

/** Subscribers that each say whether the service's one instance passes. Neither side's answers are parsed. */
class SubscriberPool {
  readonly #agent = new Agent({ keepAlive: true, maxFreeSockets: Infinity });
  #isPassing = true;
  #informed = new Set<number>();
  #onAllInformed = (): void => undefined;

  constructor(
    private readonly scope: Scope,
    private readonly size: number,
  ) {
    scope.defer(() => this.#agent.destroy());
  }

  open(url: string): Promise<IncomingMessage> {
    return new Promise((resolve, reject) => get(url, { agent: this.#agent }, resolve).on('error', reject));
  }

  hear(subscriber: number, isPassing: boolean): void {
    if (isPassing === this.#isPassing && this.#informed.add(subscriber).size === this.size) this.#onAllInformed();
  }

  /** The time from the start of each change until the last subscriber has it. */
  async measure(
    join: (subscriber: number) => Promise<void>,
    change: (isPassing: boolean) => unknown,
  ): Promise<number[]> {
    await pLimit(DIALS_IN_FLIGHT).map(Array(this.size).keys(), join);
    await waitFor('every subscriber to have the state', () => this.#informed.size === this.size);
    const samples: number[] = [];
    while (samples.length < WARM_UP_CHANGES + CHANGES) {
      await this.scope.sleep(REST_MS);
      this.#isPassing = !this.#isPassing;
      this.#informed = new Set();
      const start = performance.now();
      const end = new Promise<number>((resolve) => (this.#onAllInformed = () => resolve(performance.now())));
      await change(this.#isPassing);
      samples.push((await end) - start);
    }
    return samples.slice(WARM_UP_CHANGES);
  }
}

/** From a check's new result until the last of a service's subscribers has it: SSE, beside Consul's blocking queries. */
export const subscribers: Benchmark = async ({ scope, scale }) => {
  const size = Math.ceil(SUBSCRIBERS * scale);
  const musterSide = scope.child();
  const muster = await throughMuster(musterSide, size);
  await musterSide.end();
  const consul = await throughConsul(scope, size);
  return {
    lastSubscriberP50Ms: { muster: percentile(muster, 50), consul: percentile(consul, 50) },
    lastSubscriberP90Ms: { muster: percentile(muster, 90), consul: percentile(consul, 90) },
  };
};

async function throughMuster(scope: Scope, size: number): Promise<number[]> {
  const { url: natsUrl } = await startNats(scope);
  await Promise.all(['registration', 'health-aggregation'].map((name) => startService(scope, name, natsUrl)));
  const { url } = await startService(scope, 'gateway', natsUrl);
  const subscriber = await Subscriber.start(scope, natsUrl);
  const agents = await AgentFleet.start(scope, { natsUrl, subscriber, workloads: 1 });
  const audience = new SubscriberPool(scope, size);
  const join = async (index: number): Promise<void> => {
    let unread = '';
    (await audience.open(`${url}/v1/events?service=s-0`)).setEncoding('utf8').on('data', (chunk: string) => {
      const frames = (unread + chunk).split('\n\n');
      unread = frames.pop() ?? '';
      for (const frame of frames) {
        if (frame.startsWith('event: health')) audience.hear(index, frame.includes('"state":"healthy"'));
      }
    });
  };
  return audience.measure(join, () => agents.flip(0));
}

async function throughConsul(scope: Scope, size: number): Promise<number[]> {
  const consul = await startConsul(scope);
  const Check = { CheckID: 'ready', TTL: '24h', Status: 'passing' };
  await consul.call('PUT', 'agent/service/register', { Name: 's-0', Address: '198.51.100.1', Port: 8080, Check });
  const audience = new SubscriberPool(scope, size);
  const ask = async (subscriber: number, index: string): Promise<void> => {
    const response = await audience.open(`${consul.url}/v1/health/service/s-0?wait=5m&index=${index}`);
    const body = await text(response);
    audience.hear(subscriber, body.includes('"CheckID":"ready"') && !body.includes('"Status":"critical"'));
    ask(subscriber, String(response.headers['x-consul-index'])).catch((error: unknown) => {
      if (!scope.isOver()) throw error;
    });
  };
  return audience.measure(
    (subscriber) => ask(subscriber, '0'),
    (isPassing) => consul.call('PUT', `agent/check/${isPassing ? 'pass' : 'fail'}/ready`),
  );
}
