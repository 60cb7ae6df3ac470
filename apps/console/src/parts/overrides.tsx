import type { VNode } from 'preact';
import { pathOf } from '../data/api.ts';
import { useSession } from '../data/session.ts';
import { Action, LengthField, untilIn, type Field } from './action.tsx';

type Named = Readonly<{ namespace: string; name: string }>;

export function SetWeight({ namespace, name, weight }: Named & Readonly<{ weight: number }>): VNode {
  const { api } = useSession();
  const set = (field: Field): Promise<void> =>
    api.write('PUT', pathOf('weightoverrides', namespace, name), {
      spec: { weight: Number(field('weight')), until: untilIn(field) },
    });
  return (
    <Action label="Set weight" question={`Change the share of ${name}?`} perform={set}>
      <p>Instances share their service's traffic by weight. The usual one is 1, and with 0 it gets none.</p>
      <label>
        Weight
        <input name="weight" type="number" min={0} required defaultValue={weight} />
      </label>
      <LengthField />
    </Action>
  );
}

export function ResetWeight({ namespace, name }: Named): VNode {
  const { api } = useSession();
  return (
    <Action
      label="Reset weight"
      question={`Give ${name} its own weight again?`}
      perform={() => api.write('DELETE', pathOf('weightoverrides', namespace, name))}
    >
      <p>Its share of its service's traffic changes at once.</p>
    </Action>
  );
}

export function RetryRepairs({ namespace, name }: Named): VNode {
  const { api } = useSession();
  return (
    <Action
      label="Retry repair"
      question={`Let the policies try ${name} again?`}
      perform={() => api.write('POST', `${pathOf('workloads', namespace, name)}/retry-repairs`, {})}
    >
      <p>This clears their attempts. If it is still unhealthy, a repair starts at once.</p>
    </Action>
  );
}
