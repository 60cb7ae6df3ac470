import { agentCalls, JOURNAL_SUBJECT, streams } from '@muster/contracts';
import { isAckSubject } from '@muster/platform/store';
import type { Program } from '../program.ts';
import type { World } from '../world.ts';
import { crashAfterWrite, delayMessages, loseMessages, losePower, loseStore, stallDisk } from './bus.ts';
import type { Blow, Fault } from './fault.ts';
import { cutFromPeers, outOfReach, powerOffHost } from './hosts.ts';
import { crashAt, cutFromNats, kill, pause, powerOff, restart, skewClock } from './processes.ts';

type Strike = Fault['strike'];

export const aggregators = ({ replicas }: World): Program[] =>
  replicas.filter(({ component }) => component === 'health-aggregation');

const outputs = (world: World): Program[] => world.outputs.map(({ program }) => program);
const mortalOutputs = (world: World): Program[] =>
  world.outputs.flatMap((each) => (each.isSubscriber ? [] : each.program));

/** Health-aggregation is in every promise, so it is listed twice. */
const onService = (strike: Strike, others = mortalOutputs): Fault => ({
  takes: 'service',
  victims: (world) => [...world.replicas, ...aggregators(world), ...others(world)],
  strike,
});
const onAggregator = (strike: Strike): Fault => ({ takes: 'service', victims: aggregators, strike });
const onNats = (strike: Strike, takes: Fault['takes'] = 'nats'): Fault => ({
  takes,
  victims: ({ nats }) => [nats.program],
  strike,
});

const onHost = (strike: Strike): Fault => ({
  takes: 'agent',
  victims: ({ fleet }) => fleet.agents.map(({ program }) => program),
  strike,
});

function crashInSnapshot(blow: Blow): Promise<void> {
  blow.victim.kill();
  return crashAt(blow, 40, ({ message }) => isAckSubject(message.reply));
}

function crashInHello(blow: Blow): Promise<void> {
  blow.victim.kill();
  return crashAt(blow, 1, ({ message }) => message.subject.endsWith(`.${agentCalls.hello.method}`));
}

const crashInWrite = (blow: Blow, subjects: readonly string[]): Promise<void> =>
  crashAt(
    blow,
    8,
    ({ direction, message }) =>
      direction === 'from' && subjects.some((each) => message.subject.startsWith(each.replace('>', ''))),
  );

export const FAULTS = {
  'kill-service': onService(kill),
  'restart-service': onService(restart),
  'power-off-service': onService(powerOff),
  'pause-service': onService(pause, outputs),
  'cut-service': onService(cutFromNats, outputs),
  'skew-service': onService(skewClock, outputs),
  'crash-at-any-step': onService((blow) => crashAt(blow, 100, () => true)),
  'crash-in-snapshot': onService(crashInSnapshot),
  'crash-in-journal-write': onAggregator((blow) => crashInWrite(blow, [JOURNAL_SUBJECT])),
  'crash-in-projection': onAggregator((blow) => crashInWrite(blow, streams.health.subjects)),
  'lose-messages': onNats(loseMessages),
  'delay-messages': onNats((blow) => delayMessages(blow, false)),
  'repeat-messages': onNats((blow) => delayMessages(blow, true)),
  'stall-disk': onNats(stallDisk),
  'pause-nats': onNats(pause),
  'crash-nats': onNats(crashAfterWrite),
  'lose-power': onNats(losePower, 'everything'),
  'lose-store': onNats(loseStore, 'everything'),
  'kill-agent': onHost(outOfReach(kill)),
  'crash-in-hello': onHost(outOfReach(crashInHello)),
  'pause-agent': onHost(outOfReach(pause)),
  'cut-agent': onHost(outOfReach(cutFromNats)),
  'cut-from-peers': onHost(cutFromPeers),
  'skew-agent': onHost(skewClock),
  'power-off-host': onHost(powerOffHost),
} satisfies Record<string, Fault>;

export type FaultKind = keyof typeof FAULTS;
