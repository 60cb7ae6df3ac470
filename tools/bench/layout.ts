// The fleet that every side of a benchmark is given. Workloads and hosts go by their indexes.
import { Claim, type Draft, type WorkloadSpec } from '@muster/contracts';
import { SCRIPTED_CHECK } from '../scripted-checks.ts';

export const WORKLOADS_PER_HOST = 10;
const WORKLOADS_PER_SERVICE = 100;

export const workloadName = (index: number): string => `w-${index}`;
export const serviceOf = (index: number): string => `s-${Math.floor(index / WORKLOADS_PER_SERVICE)}`;
export const hostOf = (index: number): number => Math.floor(index / WORKLOADS_PER_HOST);
export const hostName = (host: number): string => `vm-${host}`;
export const addressOf = (index: number): string => `198.51.100.${(index % 250) + 1}`;
export const peerAddressOf = (host: number): string =>
  `127.${1 + (host >> 16)}.${(host >> 8) & 255}.${host & 255}:7412`;
export const hostsFor = (workloads: number): number => Math.ceil(workloads / WORKLOADS_PER_HOST);

export function workloadsOn(host: number, workloads: number): number[] {
  const first = host * WORKLOADS_PER_HOST;
  return Array.from({ length: Math.min(WORKLOADS_PER_HOST, workloads - first) }, (_, offset) => first + offset);
}

/** What its agent says of a workload. */
export function claimFor(index: number, more?: Draft<WorkloadSpec>): Claim {
  const service = serviceOf(index);
  const spec = { service, address: addressOf(index), ports: { http: 8080 }, checks: [SCRIPTED_CHECK], ...more };
  return Claim.create({ name: workloadName(index), labels: { app: service }, actions: ['restart'], spec });
}
