// A workload that keeps changing, in a process of its own, so that the load generator's stalls are not counted.
// Each message from the parent is answered with the slowest change since the one before, in milliseconds.
import { once } from 'node:events';
import { get, type IncomingMessage } from 'node:http';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { Bus } from '@muster/platform/nats';
import { Host } from '@muster/platform/runtime';
import { ScriptedChecks } from '../../scripted-checks.ts';
import { claimFor, workloadName } from '../layout.ts';

const PAUSE_MS = 20;
const [url = '', gatewayUrl = ''] = process.argv.slice(2);
const [namespace, workload] = ['bystander', workloadName(0)];

const checks = new ScriptedChecks();
checks.addAgent(new Bus(new Host('error').context('bench'), { url, identity: { namespace, name: 'vm' } }), [
  claimFor(0),
]);
const [stream] = (await once(get(`${gatewayUrl}/v1/events?namespace=${namespace}`), 'response')) as [IncomingMessage];

let slowestMs = 0;
let changedAt: number | undefined;
const takeTime = (): number => (slowestMs = Math.max(slowestMs, performance.now() - (changedAt ?? Infinity)));
process.on('disconnect', () => process.exit());
process.on('message', () => {
  process.send?.(takeTime());
  slowestMs = 0;
});
for await (const line of createInterface(stream)) {
  if (!line.includes(`"state":"${checks.stateOf(workload)}"`)) continue;
  if (changedAt === undefined) process.send?.(0);
  takeTime();
  changedAt = Infinity;
  await sleep(PAUSE_MS);
  changedAt = performance.now();
  checks.flip(workload);
}
