import { agentCalls } from '@muster/contracts';
import type { Bus } from '@muster/platform/nats';
import type { Note } from './history.ts';

const { method, request } = agentCalls.report;

/** Notes each report of a scripted agent that is acknowledged. An agent tells nobody, so this listens on its bus. */
export async function noteAcknowledgements(
  bus: Bus,
  note: Note,
  failingStateOf: (workload: string) => string = () => 'unready',
): Promise<void> {
  if (!(await bus.whenConnected(bus.scope.signal))) return;
  const { requests } = bus;
  const send = requests.send.bind(requests);
  requests.send = async (subject, data, ...rest) => {
    const sentAt = Date.now();
    const reply = await send(subject, data, ...rest);
    // Only a refusal has headers.
    if (!subject.endsWith(`.${method}`) || !data || reply.headers) return reply;
    for (const { name, results } of request.decode(data).workloads) {
      const state = results.every(({ status }) => status === 'passing') ? 'healthy' : failingStateOf(name);
      note({ type: 'report', workload: name, state, sentAt });
    }
    return reply;
  };
}
