// What can befall any program.
import { MINUTE } from '@muster/contracts/core';
import type { Passage } from '@muster/testing/simulated-nats';
import { waitAtMost } from '../../chaos/until.ts';
import type { Cut } from '../os/network.ts';
import { SKEWS_MS } from '../skew.ts';
import type { Blow } from './fault.ts';

export async function kill({ victim, last }: Blow): Promise<void> {
  victim.kill();
  await last();
  victim.start();
}

export async function powerOff({ victim, last }: Blow): Promise<void> {
  victim.powerOff();
  await last();
  victim.start();
}

export async function restart({ world, victim }: Blow): Promise<void> {
  victim.stop();
  await waitAtMost(MINUTE, world, () => victim.process === undefined);
  if (victim.process) throw new Error(`${victim.name} has not stopped a minute after it was told to`);
  victim.start();
}

/** A leader whose clock has stopped with it still believes in its lease afterwards. */
export async function pause({ victim, dice, last }: Blow): Promise<void> {
  const resume = victim.process?.pause(dice.chance(50));
  await last();
  resume?.();
}

export async function skewClock({ victim, dice, last }: Blow): Promise<void> {
  victim.machine.skewMs = dice.pick(SKEWS_MS);
  await last();
  victim.machine.skewMs = 0;
}

export async function cutWhile({ world, last }: Blow, cut: Cut): Promise<void> {
  const heal = world.network.cut(cut);
  await last();
  heal();
}

/** In one direction or both. What was sent meanwhile arrives late. */
export function cutFromNats(blow: Blow): Promise<void> {
  const [own, server] = [blow.victim.machine, blow.world.nats.program.machine];
  const { isMute, isDeaf } = blow.dice.pick([
    { isMute: true, isDeaf: true },
    { isMute: true, isDeaf: false },
    { isMute: false, isDeaf: true },
  ]);
  return cutWhile(
    blow,
    (from, to) => (isMute && from === own && to === server) || (isDeaf && from === server && to === own),
  );
}

/** Kills it at one of its next few such messages, so that the rest of what it was sending is lost. */
export async function crashAt(blow: Blow, most: number, isStep: (passage: Passage) => boolean): Promise<void> {
  const { world, victim, dice, last } = blow;
  const armed = world.scope.child();
  let left = dice.between(1, most);
  world.nats.passages.on(armed, (passage) => {
    if (passage.client.remoteAddress !== victim.machine.ip || !isStep(passage) || --left !== 0) return;
    victim.kill();
    passage.client.destroy();
  });
  victim.start();
  await last();
  await armed.end();
  victim.start();
}
