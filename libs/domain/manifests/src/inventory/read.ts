import { API_VERSION, kinds, type RemediationPolicy, type Workload } from '@muster/contracts';
import { isMap } from '@muster/contracts/core';
import type * as z from 'zod';
import { locate, type Document } from '../document.ts';
import type { OpenShiftMachine } from '../foreign/machine-api.ts';
import type { KubeCluster, KubeMachine } from '../foreign/machines.ts';
import type { KubeNode } from '../foreign/nodes.ts';
import type { Place } from '../problems.ts';
import { readObjects } from '../read.ts';
import { recognise, targetKindOf } from '../recognise.ts';
import { conform } from '../schema/conform.ts';
import { isOfKind, noTranslation, translateDocument, type Translation } from '../translate.ts';
import {
  kubeCluster,
  kubeMachine,
  kubeNode,
  openShiftMachine,
  reportedHealth,
  type ReportedHealth,
} from './schemas.ts';

/** An object that has a part in a plan. */
export type Item = { readonly place: Place } & (
  | {
      readonly kind: 'RemediationPolicy' | 'MachineHealthCheck' | 'NodeHealthCheck';
      readonly policy: RemediationPolicy;
    }
  | { readonly kind: 'Workload'; readonly workload: Workload; readonly health: ReportedHealth }
  | { readonly kind: 'Cluster'; readonly cluster: KubeCluster }
  | { readonly kind: 'Machine'; readonly machine: KubeMachine }
  | { readonly kind: 'OpenShiftMachine'; readonly machine: OpenShiftMachine }
  | { readonly kind: 'Node'; readonly node: KubeNode }
);

export interface Inventory extends Translation {
  readonly items: Item[];
}

const POLICY_KINDS = ['RemediationPolicy', 'MachineHealthCheck', 'NodeHealthCheck'] as const;
const NOTHING: Inventory = { ...noTranslation(), items: [] };

function readItem(document: Document, namespace: string): Inventory {
  const place = document.placeOf([]);
  const take = <T>(schema: z.ZodType<T>, toItem: (value: T) => Item): Pick<Inventory, 'items' | 'errors'> => {
    const result = conform(schema, document);
    return result.ok
      ? { items: [toItem(result.value)], errors: [] }
      : { items: [], errors: locate(document, result.errors) };
  };
  const placed = <T extends { metadata: { namespace?: string } }>(
    object: T,
  ): T & { metadata: { namespace: string } } => ({
    ...object,
    metadata: { ...object.metadata, namespace: object.metadata.namespace ?? namespace },
  });

  switch (isMap(document.value) && targetKindOf(document.value)) {
    case 'Cluster':
      return { ...NOTHING, ...take(kubeCluster, (cluster) => ({ kind: 'Cluster', cluster: placed(cluster), place })) };
    case 'Machine':
      return { ...NOTHING, ...take(kubeMachine, (machine) => ({ kind: 'Machine', machine: placed(machine), place })) };
    case 'OpenShiftMachine':
      return {
        ...NOTHING,
        ...take(openShiftMachine, (machine) => ({ kind: 'OpenShiftMachine', machine: placed(machine), place })),
      };
    case 'Node':
      return { ...NOTHING, ...take(kubeNode, (node) => ({ kind: 'Node', node, place })) };
  }

  const skip = (kind: string): Inventory => ({
    ...NOTHING,
    notes: locate(document, [{ path: ['kind'], message: `${kind} has no part in a plan; skipped` }]),
  });
  const { apiVersion, kind: named } = isMap(document.value) ? document.value : {};
  const record =
    apiVersion === API_VERSION && Object.values(kinds).find(({ name, appliable }) => name === named && !appliable);
  if (record) return skip(record.name);
  const recognition = recognise(document);
  const kind = POLICY_KINDS.find((name) => name === named);
  if ('format' in recognition && kind === undefined && named !== 'Workload') return skip(recognition.format.kind);

  const read = { ...NOTHING, ...translateDocument(document, namespace) };
  const policy = read.manifests.find(isOfKind(kinds.RemediationPolicy))?.resource;
  if (policy && kind) return { ...read, items: [{ kind, policy, place }] };
  const workload = read.manifests.find(isOfKind(kinds.Workload))?.resource;
  if (!workload) return read;
  return { ...read, ...take(reportedHealth, (health) => ({ kind: 'Workload', workload, health, place })) };
}

/** Like `readManifests`, for a plan: it keeps a Workload's health, and takes Clusters, Machines and Nodes too. */
export function readInventory(bytes: Uint8Array, { file, namespace }: { file: string; namespace: string }): Inventory {
  const items: Item[] = [];
  const translation = readObjects(bytes, file, (document) => {
    const part = readItem(document, namespace);
    items.push(...part.items);
    return part;
  });
  return { ...translation, items };
}
