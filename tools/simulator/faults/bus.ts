// What can befall NATS, and the messages that it carries.
import { SECOND } from '@muster/contracts/core';
import type { Blow } from './fault.ts';

const LONGEST_DELAY_MS = 3 * SECOND;

/**
 * Hands some of the messages that come from clients, or of those that go to them, to `spoil`. The next on the same
 * subject is spared, since an agent whose every heartbeat is lost is rightly taken for gone.
 */
async function tamper({ world, dice, last }: Blow, spoil: (pass: () => void) => void): Promise<void> {
  const { server } = world.nats;
  if (!server) return;
  const [side, share] = [dice.pick(['from', 'to']), dice.pick([0.02, 0.1, 0.3])];
  const spared = new Set<string>();
  server.tamper = ({ direction, message: { subject } }, pass) => {
    if (direction !== side || spared.delete(subject) || Math.random() >= share) return pass();
    spared.add(subject);
    spoil(pass);
  };
  await last();
  server.tamper = undefined;
}

/** A write whose acknowledgement is lost times out, and was stored. */
export const loseMessages = (blow: Blow): Promise<void> => tamper(blow, () => undefined);

/** Later messages overtake them. With `repeats`, each also arrives on time. */
export async function delayMessages(blow: Blow, repeats: boolean): Promise<void> {
  const longestMs = blow.dice.pick([10, 300, LONGEST_DELAY_MS]);
  await tamper(blow, (pass) => {
    if (repeats) pass();
    setTimeout(pass, Math.random() * longestMs);
  });
  await blow.world.scope.sleep(longestMs);
}

/** Writes time out, and are stored afterwards. Reads go on, and do not show them. */
export function stallDisk({ world, lengthMs, last }: Blow): Promise<void> {
  world.nats.stallDisk(lengthMs);
  return last();
}

/** The server dies with a write on its disk that it has told nobody of. */
export async function crashAfterWrite({ world, victim, last }: Blow): Promise<void> {
  const armed = world.scope.child();
  world.nats.stored.on(armed, () => victim.kill());
  await last();
  await armed.end();
  victim.start();
}

/** Of the whole control plane. Its machines come back in any order. */
export async function losePower({ world, dice, victim, last }: Blow): Promise<void> {
  const all = [victim, ...world.replicas];
  // So that there are writes to lose.
  world.nats.stallDisk(SECOND);
  await world.scope.sleep(dice.between(0, SECOND));
  for (const program of all) program.powerOff();
  await last();
  await Promise.all(all.map((program) => world.scope.sleep(dice.between(0, 2 * SECOND)).then(() => program.start())));
}

export async function loseStore({ world, victim, last }: Blow): Promise<void> {
  victim.kill();
  await last();
  world.nats.files.clear();
  world.operator.noteLoss();
  victim.start();
}
