import type { VNode } from 'preact';
import { mayBrake, useSession } from '../data/session.ts';
import type { Overview } from '../data/shapes.ts';
import { count } from '../words.ts';
import { Action, ReasonField } from './action.tsx';
import { Notice, When } from './page.tsx';

const MOST_NAMED = 8;

/** What holds repairs back across the fleet, shown above every view. */
export function BrakeNotices({ brake, heldAgents }: Overview): VNode {
  const resume = <ResumeRepairs heldAgents={heldAgents} />;
  return (
    <>
      {brake.paused && (
        <Notice look="held" title="Repairs are paused." tools={resume}>
          By {brake.by}, <When time={brake.since} />
          {brake.reason === '' ? '.' : `: ${brake.reason}`}
        </Notice>
      )}
      {heldAgents.length > 0 && (
        <Notice
          look="warn"
          title={`A mass silence holds ${count(heldAgents.length, 'agent')}.`}
          tools={!brake.paused && resume}
        >
          Their workloads are neither cleaned up nor repaired until they return.
        </Notice>
      )}
    </>
  );
}

export function PauseRepairs(): VNode | null {
  const { api, caller } = useSession();
  if (!mayBrake(caller)) return null;
  return (
    <Action
      label="Pause repairs"
      question="Pause all repairs?"
      perform={(field) => api.write('POST', 'v1/repairs/pause', { reason: field('reason') })}
    >
      <p>No policy in any namespace sends a step until someone resumes repairs.</p>
      <ReasonField />
    </Action>
  );
}

function ResumeRepairs({ heldAgents }: Pick<Overview, 'heldAgents'>): VNode | null {
  const { api, caller } = useSession();
  if (!mayBrake(caller)) return null;
  const names = heldAgents.slice(0, MOST_NAMED).map(({ namespace, name }) => `${namespace}/${name}`);
  return (
    <Action
      label="Resume repairs"
      question="Resume repairs?"
      perform={() => api.write('POST', 'v1/repairs/resume', {})}
    >
      <p>Repairs that are due start at once.</p>
      {heldAgents.length === 0 ? (
        <p>This also releases agents that a mass silence holds. There are none now.</p>
      ) : (
        <Notice look="warn" title={`This releases ${count(heldAgents.length, 'held agent')}.`}>
          Their workloads will be cleaned up or repaired, even if only the network is at fault: {names.join(', ')}
          {heldAgents.length > MOST_NAMED && ', …'}
        </Notice>
      )}
    </Action>
  );
}
