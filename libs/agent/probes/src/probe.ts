import type { Check } from '@muster/contracts';
import { formatDuration } from '@muster/contracts/core';
import { hideInMessage } from '@muster/domain/model';
import type { Clock } from '@muster/platform/runtime';
import { describeRun, type Contact } from './contact.ts';
import { certificate } from './handlers/certificate.ts';
import { lookUp } from './handlers/dns.ts';
import { exec } from './handlers/exec.ts';
import { httpGet } from './handlers/http-get.ts';
import { tcpSocket } from './handlers/tcp-socket.ts';
import { describeError, failing, tidy, type Outcome, type Probe } from './outcome.ts';
import type { Definition } from './running-check.ts';
import { settingsOf } from './settings.ts';
import { authorityOf, endpointOf, type Endpoint, type Target } from './target.ts';
import { afterRunningFor } from './timeout.ts';

async function builtInProbe(clock: Clock, check: Check, target: Target, contact: Contact): Promise<Probe> {
  const { httpGet: http, tcpSocket: tcp, grpc: rpc, exec: command, tls, dns } = check;
  const aim = (handler: Parameters<typeof endpointOf>[0]): Endpoint => {
    const endpoint = endpointOf(handler, target, check.dialect);
    contact.authority = authorityOf(endpoint);
    return endpoint;
  };
  if (http) return (signal) => httpGet(http, aim(http), check, contact, signal);
  if (tcp) return (signal) => tcpSocket(aim(tcp), check, contact, signal);
  if (tls) return (signal) => certificate(tls, aim(tls), clock.now(), contact, signal);
  if (dns) return (signal) => lookUp(dns, contact, signal);
  if (command) return (signal) => exec(command, check, signal);
  if (!rpc) throw new Error('this agent does not know that kind of check; upgrade it');
  // Only those who need HTTP/2 pay for its memory.
  const { grpc } = await import('./handlers/grpc.ts');
  return (signal) => grpc(rpc, aim(rpc), check, contact, signal);
}

/** Gives nothing if the time runs out. */
async function withTimeout(
  clock: Clock,
  probe: Probe,
  timeoutMs: number,
  cancel: AbortSignal,
): Promise<Outcome | undefined> {
  cancel.throwIfAborted();
  const run = new AbortController();
  let giveUp: ((nothing: undefined) => void) | undefined;
  const abort = (): void => {
    giveUp?.(undefined);
    run.abort();
  };
  const cancelTimeout = afterRunningFor(clock, timeoutMs, abort);
  cancel.addEventListener('abort', abort);
  try {
    return await new Promise((resolve, reject) => {
      giveUp = resolve;
      probe(run.signal).then(resolve, reject);
    });
  } finally {
    cancelTimeout();
    cancel.removeEventListener('abort', abort);
  }
}

/** Runs a check once. It never rejects: a check that cannot run fails, or its workload would look well for ever. */
export async function probeOnce(clock: Clock, definition: Definition, cancel: AbortSignal): Promise<Outcome> {
  const contact: Contact = { guard: definition.guard, certificates: [] };
  let found: Outcome;
  try {
    const { check, target, probe = await builtInProbe(clock, check, target, contact) } = definition;
    const { timeoutMs } = settingsOf(check);
    found =
      (await withTimeout(clock, probe, timeoutMs, cancel)) ??
      contact.outcome ??
      failing(`timed out after ${formatDuration(timeoutMs)}`);
  } catch (error) {
    found = failing(describeError(error));
  }
  // Ahead of any cut, which could leave half of a credential.
  const hide = (text: string): string => hideInMessage(definition.check, text);
  const shown = { ...found, message: hide(found.message) };
  return tidy(describeRun(shown, { ...contact, body: contact.body && hide(contact.body) }, clock.now()));
}
