import type { ServiceHealth } from '@muster/contracts';
import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { useReading } from '../data/reading.ts';
import type { List, Namespace } from '../data/shapes.ts';
import { hrefOf } from '../location.ts';
import { figure } from '../words.ts';
import { sharesOf, Status, type Look } from './status.tsx';

/** The worst first. */
const LOOKS = {
  down: 'bad',
  'no traffic': 'poor',
  'failing open': 'warn',
  impaired: 'warn',
  drained: 'held',
  healthy: 'good',
} as const;
const RANKS = Object.keys(LOOKS);

export function statusOf({ total, routable, serving, failingOpen, states }: ServiceHealth): keyof typeof LOOKS {
  const onDuty = total - (states.maintenance ?? 0);
  if (onDuty === 0) return 'drained';
  if (serving === 0) return routable > 0 ? 'no traffic' : 'down';
  if (failingOpen) return 'failing open';
  return states.healthy === onDuty ? 'healthy' : 'impaired';
}

export const rankOf = (service: ServiceHealth): number => RANKS.indexOf(statusOf(service));

export const lookOfService = (service: ServiceHealth): Look => LOOKS[statusOf(service)];

export const ServiceStatus = ({ service }: { readonly service: ServiceHealth }): VNode => (
  <Status look={lookOfService(service)}>{statusOf(service)}</Status>
);

export const linkToService = ({ namespace, service }: Pick<ServiceHealth, 'namespace' | 'service'>): string =>
  hrefOf(['services', namespace, service]);

/** Gives a function that says why a service's traffic is not what its instances' states suggest. */
export function useTrafficNotes(): (service: ServiceHealth) => string {
  const { value } = useReading<List<Namespace>>('v1/namespaces');
  const meshes = useMemo(
    () => new Map(value?.items.map(({ metadata, status }) => [metadata.name, status.mesh])),
    [value],
  );
  return ({ namespace, routable, serving, failingOpen }) => {
    if (failingOpen) return 'traffic goes to its silent instances';
    if (serving >= routable || !value) return '';
    if (!meshes.get(namespace)) return 'its namespace is in no mesh';
    return serving === 0 ? 'its weights are 0' : `the weight of ${figure(routable - serving)} is 0`;
  };
}

/** They are read again soon after `version` changes. */
export function Tiles({ version }: { readonly version: number }): VNode | null {
  const { value } = useReading<Pick<ServiceHealth, 'states'>>('v1/states', { version: String(version) });
  if (!value || Object.keys(value.states).length === 0) return null;
  return (
    <div class="tiles">
      {sharesOf(value).map(({ look, name, size }) => (
        <a key={name} class={size === 0 ? 'card none' : 'card'} href={hrefOf(['workloads'], { state: name })}>
          <strong>{figure(size)}</strong>
          <Status look={look}>{name}</Status>
        </a>
      ))}
    </div>
  );
}
