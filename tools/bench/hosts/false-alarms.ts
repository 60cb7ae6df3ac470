import { MINUTE, SECOND } from '@muster/contracts/core';
import { within, type Benchmark, type Figures } from '../benchmark.ts';
import { HOSTS } from './dead-host.ts';
import { FAULTS } from './faults.ts';
import { Gossip } from './gossip.ts';
import { Rig } from './rig.ts';

const TOTAL_MS = 20 * MINUTE;
const REST_MS = 3 * SECOND;

/** Puts live hosts through each fault again and again, and counts how often one is taken out of traffic. */
export const falseAlarms: Benchmark = async (run) => {
  const rig = await Rig.start(run.scope, HOSTS);
  const gossip = await Gossip.start(run.scope, rig.hosts);
  /** By the store's histories, which miss nothing while the gateway is cut off. */
  const countAlarms = async (): Promise<number> => {
    const histories = await Promise.all(
      rig.hosts.map(({ name }) => rig.client.history({ namespace: 'default', name })),
    );
    return histories.flat().filter(({ routable, previousState }) => !routable && previousState === 'healthy').length;
  };

  const figures: Record<string, Figures> = {};
  const faults = Object.entries(FAULTS);
  let spells = 0;
  for (const [name, fault] of faults) {
    const [before, consulBefore] = [await countAlarms(), gossip.alarms];
    for (const end = performance.now() + (run.scale * TOTAL_MS) / faults.length; performance.now() < end;) {
      const host = rig.hosts[spells++ % HOSTS];
      if (host) await within(run, ({ scope }) => fault(scope, rig, gossip, host));
      await run.scope.sleep(REST_MS);
    }
    await Promise.all([rig.whenWell(), gossip.whenWell()]);
    const counts = { muster: (await countAlarms()) - before, consul: gossip.alarms - consulBefore };
    console.error(`  ${name}: ${counts.muster} in Muster, ${counts.consul} in Consul`);
    figures[`falseAlarms${name}`] = counts;
  }
  return figures;
};
