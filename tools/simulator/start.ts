import { STORE_FORMAT, streams } from '@muster/contracts';
import { SECOND } from '@muster/contracts/core';
import { editMetadata, FORMAT, openStream } from '@muster/platform/store';
import { until } from '../chaos/until.ts';
import { aggregators } from './faults/index.ts';
import { crashAt } from './faults/processes.ts';
import { differences, type World } from './world.ts';

/** Starts everything on a store of the first format. The first leader of health-aggregation crashes while it migrates that. */
export async function start(world: World): Promise<void> {
  const { nats, bus, scope, operator } = world;
  nats.program.start();
  await bus.whenConnected(scope.signal);
  const old = [streams.health, streams.resources, streams.leases];
  for (const stream of old) {
    await openStream(bus, stream);
    await editMetadata(bus, stream, (metadata) => ({ ...metadata, [FORMAT]: '1' }));
  }

  const dice = world.dice.named('start');
  const victim = dice.pick(aggregators(world));
  const last = async (): Promise<void> => {
    await until('a crash in the migration', world, () => Promise.resolve(!victim.process));
  };
  await crashAt({ world, dice, victim, lengthMs: SECOND, last }, old.length, ({ message }) =>
    message.subject.startsWith('$JS.API.STREAM.UPDATE.'),
  );

  for (const program of world.replicas) program.start();
  for (const { program } of [...world.outputs, ...world.fleet.agents]) program.start();
  await until('the manifests to be applied', world, () => operator.setUp());
  await until('the fleet to register', world, () => Promise.resolve(differences(world).length === 0));
  const left = old.find((stream) => nats.metadataOf(stream)[FORMAT] !== String(STORE_FORMAT));
  if (left) throw new Error(`${left.name} was not migrated`);
  await operator.audit();
}
