export {
  machineHealthCheckToPolicy,
  nodeHealthCheckToPolicy,
  openShiftCheckToPolicy,
  type TranslatedCheck,
} from './check-to-policy.ts';
export { translateConsul } from './consul/definitions.ts';
export { readCheckRequest, readServiceRequest, type RegisteredCheck } from './consul/requests.ts';
export { differencesOf, type Difference } from './differences.ts';
export { bareDocument, type Document } from './document.ts';
export { isHcl, parseHcl } from './files/hcl.ts';
export { MACHINE_API, openShiftMachineToWorkload, type OpenShiftMachine } from './foreign/machine-api.ts';
export { clusterNameOf, isInitialized, machineToWorkload } from './foreign/machines.ts';
export { nodeToWorkload } from './foreign/nodes.ts';
export { assemble, type Listed } from './inventory/assemble.ts';
export { readInventory, type Item } from './inventory/read.ts';
export { KIND_LABEL } from './native/policy-advice.ts';
export { NUMERIC_FIELDS, presentResource } from './present.ts';
export { either, formatProblem, toProblem, type Problem } from './problems.ts';
export { LARGEST_FILE_BYTES, LARGEST_MANIFESTS_BYTES, requireAtMost, textOfFile, unreadable } from './files/text.ts';
export { readDocuments, readManifests, type Blame } from './read.ts';
export { schemaOf } from './registry.ts';
export { listOf, orBlank, report } from './schema/building.ts';
export { unknownPorts } from './schema/checks.ts';
export { conform } from './schema/conform.ts';
export { fields } from './schema/fields.ts';
export { durationWithin } from './schema/times.ts';
export { isOfKind, noTranslation, translate, type Manifest, type Translation } from './translate.ts';
export { validateResource } from './validate.ts';
