import { healthEvents, kinds, type Remediation } from '@muster/contracts';
import type { Fact } from '../chaos/history.ts';
import { incidentFact } from '../chaos/rules/incidents.ts';
import type { Nats } from './nats.ts';
import type { Stage } from './stage.ts';

const repairFact = ({ metadata, spec, status }: Remediation): Fact => ({
  ...{ type: 'repair', uid: metadata.uid, policy: spec.policy },
  started: Date.parse(metadata.creationTimestamp),
  ended: Date.parse(status.ended) || null,
});

/** Notes each health event, repair and incident at the moment that it is stored. */
export function recordStore({ scope, note }: Stage, nats: Nats): void {
  nats.stored.on(scope, ({ subject, sequence, data }) => {
    if (data.length === 0) return;
    if (subject.startsWith(healthEvents.prefix))
      note({ type: 'stored', sequence, event: healthEvents.codec.decode(data) });
    else if (subject.startsWith(kinds.Remediation.prefix)) note(repairFact(kinds.Remediation.codec.decode(data)));
    else if (subject.startsWith(kinds.Incident.prefix)) note(incidentFact(kinds.Incident.codec.decode(data)));
  });
}
