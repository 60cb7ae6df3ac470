import { expect } from 'vitest';
import { formatProblem, readManifests, translate } from '../index.ts';

export function read(content: string | Uint8Array) {
  const bytes = typeof content === 'string' ? Buffer.from(content) : content;
  const { manifests, errors, warnings, notes } = readManifests(bytes, { file: 'f.yaml', namespace: 'default' });
  return {
    manifests,
    resources: manifests.map(({ resource }) => resource),
    errors: errors.map(formatProblem),
    warnings: warnings.map(formatProblem),
    notes: notes.map(formatProblem),
  };
}

export const native = (kind: string, spec: unknown, metadata = {}) => ({
  apiVersion: 'muster.dev/v1',
  kind,
  metadata: { name: 'web-1', ...metadata },
  spec,
});

const inDefault = (document: unknown) => translate(document, { namespace: 'default' });

export const errorsOf = (document: unknown) => inDefault(document).errors.map(formatProblem);
export const warningsOf = (document: unknown) => inDefault(document).warnings.map(formatProblem);

export function accepted(document: unknown) {
  const { manifests, errors } = inDefault(document);
  expect(errors).toEqual([]);
  expect(manifests).toHaveLength(1);
  return manifests[0].resource;
}

/** `count` entries, named k0, k1 and so on. */
export const entries = (count: number, value: unknown) =>
  Object.fromEntries(Array.from({ length: count }, (_, i) => [`k${i}`, value]));
