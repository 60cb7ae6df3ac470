import { request } from 'undici';
import { keepRunning } from '../until.ts';
import type { World } from '../world.ts';
import { outputView, type Running } from './part.ts';

/** Each service is followed with blocking queries, so a change that wakes none shows. */
export async function startConsulApi(world: World): Promise<Running> {
  const { services, crowd, archive, dispatcher } = world;
  const { url } = await services.start('consul-api', { replicas: 1 });
  const headers = { 'x-consul-token': (await services.createToken('reader'))?.token };
  const addresses = new Map<string, string[]>();
  for (const service of crowd.services) {
    let index = '0';
    const ask = async (): Promise<void> => {
      const answer = await request(`${url}/v1/health/service/${service}?passing&index=${index}`, {
        dispatcher,
        headers,
      });
      const entries = (await answer.body.json()) as { Service: { Address: string } }[];
      addresses.set(
        service,
        entries.map(({ Service }) => Service.Address),
      );
      index = String(answer.headers['x-consul-index']);
    };
    keepRunning(world, () => ask().catch(() => undefined));
  }
  return { views: { 'consul-api': outputView(archive, crowd.services, (name) => addresses.get(name) ?? []) } };
}
