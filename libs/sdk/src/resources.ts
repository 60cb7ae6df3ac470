import { isMap, MusterError } from '@muster/contracts/core';
import { checkArgument, text } from './arguments.ts';
import type { ObjectName } from './client/index.ts';

/** The gateway says if there is no such kind. */
export function routeOf(kind: string): Readonly<{ plural: string; namespaced: boolean }> {
  checkArgument('kind', kind, text);
  if (!/^[A-Z][A-Za-z]*$/.test(kind))
    throw new MusterError('invalid', `kind: ${JSON.stringify(kind)} is not a kind; write one like Workload`);
  const plural = `${kind.toLowerCase().replace(/y$/, 'ie').replace(/sh$/, 'she')}s`;
  return { plural, namespaced: kind !== 'Namespace' };
}

export function nameOf(manifest: unknown): ObjectName & Readonly<{ kind: string }> {
  const { kind, metadata } = isMap(manifest) ? manifest : { kind: undefined, metadata: undefined };
  const { name, namespace = 'default' } = isMap(metadata) ? metadata : { name: undefined };
  for (const [field, value] of Object.entries({ kind, 'metadata.name': name, 'metadata.namespace': namespace }))
    checkArgument(field, value, text);
  return { kind, name, namespace } as ReturnType<typeof nameOf>;
}
