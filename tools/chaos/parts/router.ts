import { messageOf, SECOND } from '@muster/contracts/core';
import { reservePort } from '@muster/testing/lab';
import { request } from 'undici';
import { SERVING_RACK } from '../crowd.ts';
import { FLEET_NAMESPACE } from '../history.ts';
import { keepRunning, until } from '../until.ts';
import type { World } from '../world.ts';
import { outputView, type Running } from './part.ts';

const REQUEST_EVERY_MS = 25;

/** It is under traffic all the time. */
export async function startRouter(world: World): Promise<Running> {
  const { scope, services, crowd, archive, dispatcher, note } = world;
  const port = await reservePort();
  const flags = ['--http-port', String(port), '--graceful-shutdown-delay', '0s'];
  const router = await services.start('router', { replicas: 1, flags });

  /** Gives the address of the instance that answers. */
  async function send(): Promise<string> {
    const headers = { host: `${SERVING_RACK}.${FLEET_NAMESPACE}.muster` };
    const signal = AbortSignal.timeout(10 * SECOND);
    const { statusCode, body } = await request(`http://127.0.0.1:${port}`, { dispatcher, headers, signal });
    const text = await body.text();
    if (statusCode !== 200) throw new Error(`the router answered ${statusCode}`);
    return text;
  }

  await until('the first instance to register', world, send);
  // As a load balancer would, it leaves out a process from when that is told to end until the next is ready.
  keepRunning(world, async () => {
    const { pid } = router;
    if (pid === undefined || !(await router.isReady())) return;
    while (router.pid === pid && !scope.isOver()) {
      const failure = await send().then(() => undefined, messageOf);
      if (router.pid === pid && !scope.isOver()) note({ type: 'request', failure });
      await scope.sleep(REQUEST_EVERY_MS);
    }
  });

  /** Instances take turns. */
  async function sample(): Promise<string[]> {
    const answers = new Set<string>();
    for (let left = 2 * (crowd.racks[0]?.workloads.length ?? 0); left > 0; left--) answers.add(await send());
    return [...answers];
  }
  return { views: { router: outputView(archive, [SERVING_RACK], sample) } };
}
