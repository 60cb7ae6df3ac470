import { hasCode, messageOf, SECOND } from '@muster/contracts/core';
import { until } from '../until.ts';
import type { World } from '../world.ts';
import type { Running } from './part.ts';

/** In each round one token is made and the one before it is revoked, in the midst of the faults. */
export async function startTokens(world: World): Promise<Running> {
  const { scope, services } = world;
  const [dice, admins] = [world.dice.named('tokens'), services.clients(3 * SECOND)];
  const tokens = [await services.createToken('reader')];
  let replacing = Promise.resolve();

  async function replace(): Promise<void> {
    await scope.sleep(dice.between(SECOND, 6 * SECOND));
    await until('a token to be revoked', world, () => dice.pick(admins).revokeToken(tokens.at(-1)?.id ?? ''));
    tokens.push(await services.createToken('reader'));
  }

  async function differences(): Promise<string[]> {
    await replacing;
    const answers = [{ id: 'no token', token: '' }, ...tokens].flatMap((each) =>
      services.clients(3 * SECOND, each?.token).map(async (client) => {
        const answer = await client.services().then(
          () => 'served',
          (error: unknown) => (hasCode(error, 'unauthenticated') ? 'refused' : messageOf(error)),
        );
        return answer === (each === tokens.at(-1) ? 'served' : 'refused')
          ? []
          : `${client.url}, to ${each?.id}: ${answer}`;
      }),
    );
    return (await Promise.all(answers)).flat();
  }
  return { change: () => void (replacing = replace().catch(world.abort)), views: { tokens: differences } };
}
