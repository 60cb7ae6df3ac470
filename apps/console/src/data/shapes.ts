import type * as stored from '@muster/contracts';
import type { RepairsOverview } from '@muster/sdk/client/types';

/** A resource as the gateway shows it: the spec leaves out what is empty, and the status may have joined parts. */
interface Shown<T extends stored.Resource, Joined = unknown> {
  readonly metadata: stored.Draft<stored.Metadata> & { readonly name: string; readonly namespace: string };
  readonly spec: stored.Draft<T['spec']>;
  readonly status: T['status'] & Joined;
}

export interface List<T> {
  readonly items: readonly T[];
}

export type Incident = Shown<stored.Incident>;
export type ServicePolicy = Shown<stored.ServicePolicy>;
export type Silence = Shown<stored.Silence>;
export type WeightOverride = Shown<stored.WeightOverride>;
export type Maintenance = Shown<stored.Maintenance>;
export type Mesh = Shown<stored.Mesh>;
export type Namespace = Shown<stored.Namespace>;
export type Policy = Shown<stored.RemediationPolicy>;
export type Repair = Shown<stored.Remediation>;
export type Workload = Shown<stored.Workload, Pick<stored.HealthEvent, 'state' | 'reason' | 'mesh' | 'conditions'>>;
export type Roll = Shown<
  stored.MemberRoll,
  { readonly pendingReasons: readonly Readonly<Record<'namespace' | 'reason' | 'message', string>>[] }
>;
export type Overview = RepairsOverview;

export const keyOf = ({ metadata }: Pick<Mesh, 'metadata'>): string => `${metadata.namespace}/${metadata.name}`;
