import type { ReleasePlan } from '@muster/sdk/client/types';
import type { VNode } from 'preact';
import { useReading } from '../data/reading.ts';
import { mayBrake, useSession } from '../data/session.ts';
import type { Overview } from '../data/shapes.ts';
import { count, sentence } from '../words.ts';
import { Action, ReasonField } from './action.tsx';
import { Notice, When } from './page.tsx';

const MOST_NAMED = 8;
const RELEASE = 'v1/repairs/release';

/** What holds repairs back across the fleet, shown above every view. */
export function BrakeNotices({ brake, heldAgents }: Overview): VNode {
  return (
    <>
      {brake.paused && (
        <Notice look="held" title="Repairs are paused." tools={<ResumeRepairs />}>
          By {brake.byDescription || brake.by}, <When time={brake.since} />
          {brake.reason === '' ? '.' : `: ${brake.reason}`}
        </Notice>
      )}
      {heldAgents.length > 0 && (
        <Notice
          look="warn"
          title={`A mass silence holds ${count(heldAgents.length, 'agent')}.`}
          tools={<ReleaseAgents />}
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

function ResumeRepairs(): VNode | null {
  const { api, caller } = useSession();
  if (!mayBrake(caller)) return null;
  return (
    <Action
      label="Resume repairs"
      question="Resume repairs?"
      perform={() => api.write('POST', 'v1/repairs/resume', {})}
    >
      <p>Repairs that are due start at once. Agents that fell silent together stay held.</p>
    </Action>
  );
}

function ReleaseAgents(): VNode | null {
  const { api, caller } = useSession();
  if (!mayBrake(caller)) return null;
  return (
    <Action
      label="Release agents"
      question="Take the silent agents for lost?"
      perform={() => api.write('POST', RELEASE, {})}
    >
      <ReleaseEffects />
    </Action>
  );
}

function ReleaseEffects(): VNode {
  const { value, error } = useReading<ReleasePlan>(RELEASE);
  if (!value) return <p>{error ? sentence(error.message) : 'Working out what this sets off…'}</p>;
  return (
    <>
      <p>Releasing {count(value.agents.length, 'agent')} sets this off, even if only the network is at fault:</p>
      <ul>
        {value.effects.map(({ namespace, workloads, message }) => (
          <li key={`${namespace} ${message}`}>
            {count(workloads.length, 'workload')} in {namespace}: {message}
            <div class="faint">
              {workloads.slice(0, MOST_NAMED).join(', ')}
              {workloads.length > MOST_NAMED && ', …'}
            </div>
          </li>
        ))}
      </ul>
    </>
  );
}
