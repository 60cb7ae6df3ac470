import { text } from 'node:stream/consumers';
import { HealthEvent, kinds } from '@muster/contracts';
import { Webhook } from 'standardwebhooks';
import { WEBHOOK_SECRET } from '../operator.ts';
import { idOf, timeOf, titleOf } from '../rules/events.ts';
import { serve } from '../serve.ts';
import type { World } from '../world.ts';
import type { Running } from './part.ts';

/** Of the requests, so that there is a backlog to keep in order. */
const FAILED_PERCENT = 3;

/** One Webhook gets the fleet's health events. Its receiver takes only what is rightly signed. */
export async function startNotifier(world: World): Promise<Running> {
  const { services, operator, archive, note } = world;
  const [dice, verifier, accepted] = [world.dice.named('receiver'), new Webhook(WEBHOOK_SECRET), new Set<string>()];
  const port = await serve(world, async (request, response) => {
    const headers = request.headers as Record<string, string>;
    const { type, data } = verifier.verify(await text(request), headers) as { type: string; data: HealthEvent };
    if (dice.chance(FAILED_PERCENT)) return response.writeHead(503).end();
    if (type === 'dev.muster.health.changed') {
      accepted.add(idOf(data));
      note({ type: 'posted', event: HealthEvent.create(data) });
    }
    return response.end();
  });
  await services.start('notifier');

  let hookedAt = Infinity;
  const spec = { url: `http://127.0.0.1:${port}`, secret: WEBHOOK_SECRET, events: { types: ['health'] } };
  operator.declare(kinds.Webhook, 'events', spec, () => {
    note({ type: 'hooked' });
    hookedAt = Date.now();
  });
  const missing = (): string[] =>
    [...archive.latest.values()]
      .filter((event) => timeOf(event) > hookedAt && !accepted.has(idOf(event)))
      .map((event) => `the Webhook lacks ${titleOf(event)}`);
  return { views: { webhook: missing } };
}
