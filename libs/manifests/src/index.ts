export { machineHealthCheckToPolicy, nodeHealthCheckToPolicy, type TranslatedCheck } from './check-to-policy.ts';
export { bareDocument } from './document.ts';
export {
  clusterNameOf,
  isInitialized,
  machineToWorkload,
  type KubeCluster,
  type KubeMachine,
} from './foreign/machines.ts';
export { nodeToWorkload, type KubeNode } from './foreign/nodes.ts';
export { assemble, type Listed } from './inventory/assemble.ts';
export { readInventory, type Item } from './inventory/read.ts';
export { KIND_LABEL } from './native/policy-advice.ts';
export { NUMERIC_FIELDS, presentResource, type PresentedResource } from './present.ts';
export { formatProblem, toProblem, type Place, type Problem } from './problems.ts';
export { LARGEST_FILE_BYTES } from './files/text.ts';
export { readDocuments, readManifests, type Blame } from './read.ts';
export { schemaOf } from './registry.ts';
export { unknownPorts } from './schema/checks.ts';
export { conform } from './schema/conform.ts';
export { fields } from './schema/fields.ts';
export { durationWithin } from './schema/times.ts';
export { isOfKind, translate, type Manifest, type Translation } from './translate.ts';
export { validateResource } from './validate.ts';
