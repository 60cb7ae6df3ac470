import type { Draft, Source } from '@muster/contracts';
import { normaliseName } from '@muster/domain/model';
import { z } from 'zod';
import { ignored, metadata } from '../schema/metadata.ts';

/** The fields that every Kubernetes object has beside its spec. */
export const objectFields = {
  apiVersion: z.string(),
  kind: z.string(),
  metadata: metadata.extend({ name: z.string().min(1).max(4096) }),
  status: ignored,
};

export type ForeignObject = z.output<z.ZodObject<typeof objectFields>>;

/** What a foreign object is called in Muster, and the record of what it was called before. */
export function identify(
  { apiVersion, kind, metadata }: ForeignObject,
  defaultNamespace: string,
): { name: string; namespace: string; source: Draft<Source> } {
  const { name, namespace = defaultNamespace } = metadata;
  return { name: normaliseName(name), namespace, source: { apiVersion, kind, namespace, name } };
}
