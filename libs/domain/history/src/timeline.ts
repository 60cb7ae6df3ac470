import type { HealthEvent, Incident, Remediation, Uptime } from '@muster/contracts';
import { formatDuration, formatTime } from '@muster/contracts/core';
import { describeStep } from '@muster/domain/remediation/terms';
import type { HistoryEntry, Period } from './types.ts';

/** Only a change of state is an entry. */
export function entriesOfEvent({
  time,
  namespace,
  service,
  workload: name,
  state,
  previousState,
  reason,
}: HealthEvent): HistoryEntry[] {
  if (state === previousState) return [];
  const entry = { time, type: 'health', namespace, service, name, state, message: reason };
  if (state === 'maintenance') return [{ ...entry, type: state }];
  if (previousState !== 'maintenance' || state === 'removed') return [entry];
  return [{ ...entry, type: previousState, message: `its maintenance has ended${reason && `; ${reason}`}` }];
}

export function entriesOfRepair({ metadata, spec, status }: Remediation): HistoryEntry[] {
  const entry = (time: string, state: string, message: string): HistoryEntry => {
    const { namespace } = metadata;
    return { time, type: 'repair', namespace, service: spec.service, name: spec.workload, state, message };
  };
  const steps = status.steps.flatMap(({ started }, index) => {
    const step = spec.steps[index];
    return step && index > 0 ? entry(started, 'escalated', describeStep(step)) : [];
  });
  const [first] = spec.steps;
  const plan = `${spec.dryRun ? 'dry run of ' : ''}${first ? describeStep(first) : 'a repair'} by the policy ${spec.policy}`;
  return [
    entry(metadata.creationTimestamp, 'started', `${plan}, attempt ${spec.attempt}: ${spec.message}`),
    ...steps,
    ...(status.ended === '' ? [] : [entry(status.ended, status.outcome, status.message)]),
  ];
}

export function entriesOfIncident({
  metadata: { namespace, name, creationTimestamp },
  status,
}: Incident): HistoryEntry[] {
  const { cause, summary, resolved, silencedBy } = status;
  const entry = { type: 'incident', namespace, service: cause.service, name };
  const opened = {
    ...entry,
    time: creationTimestamp,
    state: 'open',
    message: `${summary}${silencedBy && ` (${silencedBy})`}`,
  };
  return resolved === '' ? [opened] : [opened, { ...entry, time: resolved, state: 'resolved', message: '' }];
}

/** These outlast the events. */
export const entriesOfUptime = ({ namespace, service, outages }: Uptime, { from, to }: Period): HistoryEntry[] =>
  outages
    .filter(({ start, end }) => start <= to && (end === 0 || end >= from))
    .flatMap(({ start, end, merged, betweenMs }) => {
      const entry = { type: 'service', namespace, service, name: service };
      const message = merged === 0 ? 'it is below its minHealthy' : `the first of ${merged + 1} outages`;
      const down = { ...entry, time: formatTime(start), state: 'down', message };
      const up = {
        ...entry,
        time: formatTime(end),
        state: 'up',
        message: `it was down for ${formatDuration(end - start - betweenMs)}`,
      };
      return end === 0 ? [down] : [down, up];
    });
