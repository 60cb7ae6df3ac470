import type { Adapter } from './adapter.ts';
import { admission } from './admission/index.ts';
import { maistra } from './maistra/index.ts';
import { namespaces } from './namespaces/index.ts';
import { clusterApi } from './cluster-api/index.ts';
import { istio } from './istio/index.ts';
import { machineApi } from './machine-api/index.ts';
import { medik8s } from './medik8s/index.ts';
import { nodes } from './nodes/index.ts';
import { pods } from './pods/index.ts';
import { resources } from './resources/index.ts';
import { slices } from './slices/index.ts';

export const ADAPTERS: readonly Adapter[] = [
  pods,
  slices,
  istio,
  resources,
  clusterApi,
  machineApi,
  nodes,
  medik8s,
  namespaces,
  maistra,
  admission,
];
