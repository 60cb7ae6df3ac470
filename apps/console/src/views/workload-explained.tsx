import type { Cause } from '@muster/domain/model';
import type { Explanation, RepairBrief } from '@muster/sdk/client/types';
import type { VNode } from 'preact';
import { hrefOf } from '../location.ts';
import { RetryRepairs } from '../parts/overrides.tsx';
import { Card, DryRun, When } from '../parts/page.tsx';
import { Icon } from '../parts/status.tsx';
import { sentence, withLocalTimes } from '../words.ts';

/** What `muster explain` says. */
export function Explained({ namespace, workload, traffic, repair, rootCause, exports }: Explanation): VNode {
  const { active, latest, policies } = repair;
  const link = ({ name, dryRun }: RepairBrief): VNode => (
    <>
      <a href={hrefOf(['repairs', namespace, name])}>{name}</a>
      <DryRun dryRun={dryRun} />
    </>
  );
  const isGivenUp = policies.some(({ causes }) => causes.some(({ reason }) => reason === 'AttemptsExhausted'));
  const isDue = policies.some(({ standing }) => standing === 'unhealthy' || standing === 'pending');
  return (
    <div class="pair">
      <Card title="Traffic">
        <p class="verdict">
          <Icon look={!traffic.receives ? 'poor' : traffic.causes.length > 0 ? 'warn' : 'good'} /> It {traffic.summary}.
        </p>
        {rootCause && (
          <p>
            Root cause:{' '}
            {rootCause.incident ? (
              <a href={hrefOf(['incidents', rootCause.incident])}>{withLocalTimes(rootCause.summary)}</a>
            ) : (
              rootCause.summary
            )}
          </p>
        )}
        <Causes causes={traffic.causes} />
        {exports.map(({ system, bridge, message }) => (
          <p key={`${system} ${bridge}`}>
            The bridge {bridge} cannot keep it current in {system}: {message}
          </p>
        ))}
      </Card>
      <Card title="Repair" tools={isGivenUp && <RetryRepairs namespace={namespace} name={workload} />}>
        <p class="verdict">
          <Icon look={active ? 'busy' : isDue ? 'warn' : 'idle'} /> It {repair.summary}.
        </p>
        {active && (
          <p>
            The repair {link(active)} {active.step === '' ? 'has begun' : `is at step ${active.step}`}.{' '}
            {active.message && sentence(active.message)}
          </p>
        )}
        <Causes causes={repair.causes} />
        {policies.map(({ name, dryRun, summary, budget, causes, warnings }) => (
          <div key={name}>
            <p>
              The policy <a href={hrefOf(['policies', namespace, name])}>{name}</a>
              <DryRun dryRun={dryRun} /> {withLocalTimes(summary)}.
            </p>
            <p class="faint">
              {[budget, ...warnings]
                .filter((text) => !causes.some(({ message }) => message === text))
                .map(sentence)
                .join(' ')}
            </p>
            <Causes causes={causes} />
          </div>
        ))}
        {latest && (
          <p class="faint">
            Its last repair, {link(latest)}, ended <When time={latest.ended} />: {latest.outcome}.
          </p>
        )}
      </Card>
    </div>
  );
}

export const Causes = ({ causes }: { readonly causes: readonly Cause[] }): VNode => (
  <ul class="causes">
    {causes.map(({ message, cure }) => (
      <li key={message}>
        <p>{sentence(message)}</p>
        <p class="faint">{sentence(cure)}</p>
      </li>
    ))}
  </ul>
);
