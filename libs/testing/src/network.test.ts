import { jetstream, jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import { expect, it } from 'vitest';
import { HealthEvent } from '@muster/contracts';
import { onCleanup } from './cleanup.ts';
import { startHttpServer } from './http-server.ts';
import { startNats } from './nats.ts';
import { startProxy } from './proxy.ts';
import { subscribe } from './subscriber.ts';

it('the HTTP server answers as it was last told', async () => {
  const server = await startHttpServer({ '/ready': 503 });
  const get = (path, signal?) => fetch(server.url + path, { signal, headers: { connection: 'close' } });
  expect([(await get('/ready?full')).status, (await get('/')).status]).toEqual([503, 200]);

  server.answerAll({ body: 'fine' });
  expect(await (await get('/ready')).text()).toBe('fine');
  server.answer('/ready', 'hang');
  await expect(get('/ready', AbortSignal.timeout(100))).rejects.toThrow(/timeout/);

  await server.stop();
  await expect(get('/')).rejects.toThrow();
  await server.start();
  expect((await get('/')).status).toBe(200);
});

it('a cut link stays open and silent, and delivers late once healed', async () => {
  const nats = await startNats();
  const proxy = await startProxy(nats);
  const [near, far] = await Promise.all([nats, proxy].map(({ url }) => connect({ servers: url, reconnect: false })));
  onCleanup(() => near.close());
  const subscription = near.subscribe('word');
  await near.flush();

  proxy.cut();
  far.publish('word');
  await expect(connect({ servers: proxy.url, timeout: 200 })).rejects.toThrow(/timeout/i);
  expect([subscription.getReceived(), far.isClosed()]).toEqual([0, false]);

  proxy.heal();
  await expect.poll(() => subscription.getReceived()).toBe(1);
  proxy.disconnect();
  await expect.poll(() => far.isClosed()).toBe(true);
});

it('the subscriber sees each stored event once, across a restart and a wipe', async () => {
  const nats = await startNats();
  const { events } = subscribe(nats.url);
  async function store(state, sequence) {
    const connection = await connect({ servers: nats.url });
    await (await jetstreamManager(connection)).streams.add({ name: 'MUSTER_HEALTH', subjects: ['muster.v1.health.>'] });
    const event = HealthEvent.encode(HealthEvent.create({ state }));
    const write = () =>
      jetstream(connection).publish('muster.v1.health.a.b.c', event, { expect: { lastSubjectSequence: sequence } });
    await write();
    await expect(write()).rejects.toThrow('wrong last sequence');
    await connection.close();
    await expect.poll(() => events.at(-1)?.state).toBe(state);
  }

  await store('starting', 0);
  await nats.restart();
  await store('healthy', 1);
  await nats.restart({ wipe: true });
  await store('unknown', 0);
  expect(events.map(({ state }) => state)).toEqual(['starting', 'healthy', 'unknown']);
});
