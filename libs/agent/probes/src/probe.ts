import type { Check } from '@muster/contracts';
import { formatDuration } from '@muster/contracts/core';
import { hideInMessage } from '@muster/domain/model';
import type { Clock } from '@muster/platform/runtime';
import { Alarm } from './alarm.ts';
import { exec } from './handlers/exec.ts';
import { httpGet } from './handlers/http-get.ts';
import { tcpSocket } from './handlers/tcp-socket.ts';
import { describeError, failing, tidy, type Outcome, type Probe } from './outcome.ts';
import type { Definition } from './running-check.ts';
import { settingsOf } from './settings.ts';
import { endpointOf, type Target } from './target.ts';

/** A timeout that rings this late shows that this process was stalled, and the answer may be waiting unread. */
const STALL_MS = 500;

async function builtInProbe(check: Check, target: Target): Promise<Probe> {
  const { httpGet: http, tcpSocket: tcp, grpc: rpc, exec: command } = check;
  if (http) return (signal) => httpGet(http, endpointOf(http, target), check, signal);
  if (tcp) return (signal) => tcpSocket(endpointOf(tcp, target), check, signal);
  if (command) return (signal) => exec(command, check, signal);
  if (!rpc) throw new Error('this agent does not know that kind of check; upgrade it');
  // The library takes more memory than all other handlers together, so only those who use it load it.
  const { grpc } = await import('./handlers/grpc.ts');
  return (signal) => grpc(rpc.service, endpointOf(rpc, target), check, signal);
}

async function withTimeout(clock: Clock, probe: Probe, timeoutMs: number, cancel: AbortSignal): Promise<Outcome> {
  cancel.throwIfAborted();
  const run = new AbortController();
  const alarm = new Alarm(clock);
  const abort = (): void => run.abort();
  const deadline = clock.monotonic() + timeoutMs;
  alarm.set(deadline, () => {
    const now = clock.monotonic();
    if (now - deadline < STALL_MS) abort();
    else alarm.set(now + timeoutMs, abort);
  });
  cancel.addEventListener('abort', abort);
  try {
    return await new Promise((resolve, reject) => {
      run.signal.addEventListener('abort', () => resolve(failing(`timed out after ${formatDuration(timeoutMs)}`)));
      probe(run.signal).then(resolve, reject);
    });
  } finally {
    alarm.clear();
    cancel.removeEventListener('abort', abort);
  }
}

/** Runs a check once. It never rejects: a check that cannot run fails, or its workload would look well for ever. */
export async function probeOnce(clock: Clock, definition: Definition, cancel: AbortSignal): Promise<Outcome> {
  const shown = (outcome: Outcome): Outcome =>
    tidy({ ...outcome, message: hideInMessage(definition.check, outcome.message) });
  try {
    const { check, target, probe = await builtInProbe(check, target) } = definition;
    return shown(await withTimeout(clock, probe, settingsOf(check).timeoutMs, cancel));
  } catch (error) {
    return shown(failing(describeError(error)));
  }
}
