import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { apiCalls, healthEvents, OutputProgress, type OpenConnections } from '@muster/contracts';
import { SECOND } from '@muster/contracts/core';
import { tell } from '@muster/platform/nats';
import { WorkQueue } from '@muster/platform/runtime';
import type { TrafficView } from './view.ts';

export const PROGRESS_EVERY_MS = SECOND;
/** An output takes a change up within this turn or the next. */
const AFTER_CHANGE_MS = 5;
const WHILE_DRAINING_MS = 100;

/** The connections to workloads in maintenance. Undefined while it has yet to act on all that the view has. */
type Connections = () => Promise<readonly OpenConnections[] | undefined>;

/** Tells the gateways how far this output has got, so that they know when a maintenance has taken effect. */
export function announceProgress(view: TrafficView, connectionsOf: Connections = () => Promise.resolve([])): void {
  const { bus } = view.store;
  const { scope } = bus.context;
  const { watch } = view.store.table(healthEvents);
  let progress = OutputProgress.create({ replica: `${hostname()}/${randomBytes(2).toString('hex')}` });
  const queue = new WorkQueue(bus.context, 'progress', async () => {
    const { epoch, position, loaded } = watch;
    const connections = loaded ? await connectionsOf() : undefined;
    if (connections) progress = { ...progress, epoch, position, connections };
    if (view.hasSynced && !scope.isOver()) tell(bus, apiCalls.outputProgress, progress);
    return connections?.length === 0 ? PROGRESS_EVERY_MS : WHILE_DRAINING_MS;
  });
  view.changes.on(scope, ({ current }) => current?.state === 'maintenance' && queue.addSoon('', AFTER_CHANGE_MS));
  view.firstSync.on(scope, () => queue.add(''));
  scope.defer(() => tell(bus, apiCalls.outputProgress, { ...progress, hasStopped: true }));
}
