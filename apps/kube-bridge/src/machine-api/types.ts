import { MACHINE_API, type OpenShiftMachine } from '@muster/domain/manifests';
import { customType, type Condition, type KubeObject } from '@muster/platform/kube';
import type { AnyMachine } from '../repairs/machine-requests.ts';

export interface Machine extends AnyMachine {
  readonly status?: OpenShiftMachine['status'];
}

export interface Counts {
  readonly expectedMachines?: number;
  readonly currentHealthy?: number;
  readonly remediationsAllowed?: number;
}

export interface MachineHealthCheck extends KubeObject {
  readonly status?: Counts & { readonly conditions?: readonly Condition[] };
}

export const MACHINES = customType<Machine>('Machine', MACHINE_API, 'v1beta1');
export const CHECKS = customType<MachineHealthCheck>('MachineHealthCheck', MACHINE_API, 'v1beta1');
