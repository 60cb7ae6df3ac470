import type { Draft, Kind, Resource } from '@muster/contracts';
import { normaliseName } from '@muster/domain/model';
import * as z from 'zod';
import { ignored, metadata } from '../schema/metadata.ts';

/** The fields that every Kubernetes object has beside its spec. */
export const objectFields = {
  apiVersion: z.string(),
  kind: z.string(),
  metadata: metadata.extend({ name: z.string().min(1).max(4096) }),
  status: ignored,
};

export type ForeignObject = z.output<z.ZodObject<typeof objectFields>>;

/** A foreign object as a resource, with the record of what it was called before. */
export function convertTo<T extends Resource>(
  kind: Kind<T>,
  { apiVersion, kind: sourceKind, metadata }: ForeignObject,
  defaultNamespace: string,
  spec: Draft<T['spec']>,
): { kind: Kind<T>; resource: T } {
  const { name, labels, annotations } = metadata;
  const namespace = kind.namespaced ? (metadata.namespace ?? defaultNamespace) : '';
  const source = { apiVersion, kind: sourceKind, namespace, name };
  const draft = { metadata: { name: normaliseName(name), namespace, labels, annotations }, spec, status: { source } };
  return { kind, resource: kind.codec.create(draft as Draft<T>) };
}
