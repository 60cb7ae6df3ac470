import { agentCalls } from '@muster/contracts';
import { SECOND } from '@muster/contracts/core';
import { blockingIn, ConsulError } from '@muster/domain/consul/api';
import { call, type Bus } from '@muster/platform/nats';
import { Body, type Answer, type ConsulRequest } from '@muster/views/consul';

/** A blocking query waits in steps, so that one whose server has died is soon asked again. */
const STEP_MS = 10 * SECOND;
const MARGIN_MS = 5 * SECOND;

/** Has the service consul-api answer a read. With `isConsistent`, the answer has all that is stored by now. */
export async function relay(bus: Bus, request: ConsulRequest, isConsistent: boolean): Promise<Answer> {
  const { route, name, token = '', raw } = request;
  const { clock } = bus.context;
  const parameters = new URLSearchParams(request.parameters);
  if (isConsistent) parameters.set('consistent', '');
  const url = `/v1/${route}${encodeURIComponent(name)}?${parameters.toString()}`;
  const end = clock.monotonic() + blockingIn(parameters).waitMs;
  for (;;) {
    const leftMs = Math.max(0, Math.ceil(end - clock.monotonic()));
    const willRepeat = leftMs > STEP_MS && !raw.socket.destroyed;
    const read = { url, token, waitMs: raw.socket.destroyed ? 0 : Math.min(leftMs, STEP_MS), willRepeat };
    const { status, headers, body } = await call(bus, agentCalls.readConsul, read, { timeoutMs: STEP_MS + MARGIN_MS });
    if (status !== 200) throw new ConsulError(status, Buffer.from(body).toString());
    if (body.length > 0) return { headers, body: new Body({ gzipped: body }) };
  }
}
