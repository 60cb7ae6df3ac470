import { once } from 'node:events';
import { Agent, createServer, get, type RequestOptions, type ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { systemCodeOf } from '@muster/contracts/core';
import { onCleanup } from './cleanup.ts';
import { reservePort } from './lab/index.ts';

type Instance = Readonly<{
  name: string;
  ports: { http: number };
  held: unknown[];
  release(): void;
  stop(): void;
  start(): Promise<unknown>;
}>;

/** A server behind the router, which answers with its name. It holds requests for /slow/NAME until `release`. */
export async function startInstance(name: string): Promise<Instance> {
  const held: ServerResponse[] = [];
  const server = createServer(({ url }, response) =>
    url === `/slow/${name}` ? held.push(response) : response.end(name),
  );
  const http = await reservePort();
  const start = (): Promise<unknown> => once(server.listen(http, '127.0.0.1'), 'listening');
  await start();
  const stop = (): void => server.close().closeAllConnections();
  onCleanup(stop);
  return { name, ports: { http }, held, release: () => held.splice(0).forEach((each) => each.end(name)), stop, start };
}

/** Sends requests to a router's port, for the services of the default namespace. */
export class RouterClient {
  constructor(private readonly port: number) {}

  /** The body of a 200, else the status and the body, else the error's code. */
  request(service: string, options: RequestOptions = {}): Promise<string | undefined> {
    const usual = { host: '127.0.0.1', port: this.port, agent: false, headers: { host: `${service}.default.muster` } };
    return new Promise<string>((resolve, reject) => {
      get({ ...usual, ...options }, (response) => {
        resolve(text(response).then((body) => (response.statusCode === 200 ? body : `${response.statusCode} ${body}`)));
      }).on('error', reject);
    }).catch(systemCodeOf);
  }

  /** How many of so many requests got each answer. */
  async tally(service: string, count = 12): Promise<Record<string, number>> {
    const counts: Record<string, number> = {};
    for (let sent = 0; sent < count; sent++) {
      const answer = String(await this.request(service));
      counts[answer] = (counts[answer] ?? 0) + 1;
    }
    return counts;
  }

  /** Clients that ask without pause, half of them over connections that they keep. */
  load(service: string): Readonly<{ answers: unknown[]; stop(): Promise<void> }> {
    const answers: unknown[] = [];
    let isOver = false;
    const clients = [false, false, true, true].map(async (keepAlive) => {
      const agent = new Agent({ keepAlive });
      while (!isOver) answers.push(await this.request(service, { agent }));
      agent.destroy();
    });
    const stop = async (): Promise<void> => {
      isOver = true;
      await Promise.all(clients);
    };
    onCleanup(stop);
    return { answers, stop };
  }
}
