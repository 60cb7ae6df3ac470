import { entriesOf, type History } from '../history.ts';

/**
 * Says by when Muster must have acted on what began at a time. The time that it has starts anew once it has recovered
 * from each fault of its own.
 */
export function deadlines(
  history: History,
  allowedMs: number,
  recoveryMs: Readonly<{ service: number; nats: number }>,
): (from: number) => number {
  const faults = entriesOf(history, 'healed')
    .filter(({ takes }) => takes !== 'agent' && takes !== 'edge')
    .sort((a, b) => a.since - b.since);
  return (from) => {
    let deadline = from + allowedMs;
    for (const { takes, since, at } of faults) {
      const recoveredAt = at + (takes === 'service' ? recoveryMs.service : recoveryMs.nats);
      if (since < deadline) deadline = Math.max(deadline, recoveredAt + allowedMs);
    }
    return deadline;
  };
}
