import * as z from 'zod';
import { orBlank } from './building.ts';
import { annotations, labels, name, namespace } from './names.ts';

/** A copy of the whole object that kubectl keeps for itself. */
const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

export const ignored = z.unknown().optional().describe('Set by a server, and ignored here.');

export const without = (
  map: Readonly<Record<string, string>>,
  keys: readonly string[],
): Readonly<Record<string, string>> =>
  keys.some((key) => Object.hasOwn(map, key))
    ? Object.fromEntries(Object.entries(map).filter(([key]) => !keys.includes(key)))
    : map;

/** Kubernetes' ObjectMeta, so that what `muster get` or `kubectl get` printed can be applied again. */
export const metadata = z
  .strictObject({
    name: name.describe('Unique among the resources of its kind in its namespace.'),
    namespace: orBlank(namespace.optional()).describe('The default is the namespace of the command or request.'),
    labels: labels.optional(),
    annotations: annotations.transform((all) => without(all, [LAST_APPLIED])).optional(),
    resourceVersion: orBlank(z.string().max(256).optional()).describe('The version that the resource was read at.'),
    uid: ignored,
    generation: ignored,
    creationTimestamp: ignored,
    deletionTimestamp: ignored,
    deletionGracePeriodSeconds: ignored,
    generateName: ignored,
    selfLink: ignored,
    finalizers: ignored,
    ownerReferences: ignored,
    managedFields: ignored,
  })
  .describe("The resource's name, namespace, labels and annotations.");
