import type { Kind, Resource } from '@muster/contracts';
import * as z from 'zod';
import { bareDocument } from './document.ts';
import { messageMetadata } from './native/kind.ts';
import { toProblem, type Flaw, type Problem } from './problems.ts';
import { nativeFormatOf } from './registry.ts';
import { conform } from './schema/conform.ts';
import { LIMITS } from './schema/limits.ts';
import { namespace } from './schema/names.ts';

const anywhere = z.unknown();
const inNamespace = z.object({ metadata: z.object({ namespace }) });
const schemas = new Map<Kind, z.ZodType>();

function schemaFor(kind: Kind): z.ZodType {
  const schema =
    schemas.get(kind) ?? nativeFormatOf(kind)?.messageSchema ?? z.object({ metadata: messageMetadata(kind) });
  schemas.set(kind, schema);
  return schema;
}

/** `isConformed` says that its spec comes from the kind's own schema, and so needs no second look. */
export function flawsOf(kind: Kind, resource: Resource, isConformed = false): readonly Flaw[] {
  const schema = isConformed ? (kind.namespaced ? inNamespace : anywhere) : schemaFor(kind);
  const result = conform(schema, bareDocument(resource));
  if (!result.ok) return result.errors;
  const bytes = kind.codec.encode(resource).length;
  if (bytes <= LIMITS.resourceBytes) return [];
  const message = `takes ${Math.ceil(bytes / 1024)} KiB; keep a resource within ${LIMITS.resourceBytes / 1024} KiB`;
  return [{ path: [], message }];
}

/**
 * Holds a contract message to the rules for manifests. It fills in no defaults, so a check must come with its role,
 * times and thresholds. Of a kind that cannot be applied, only the metadata and the size are checked.
 */
export const validateResource = (kind: Kind, resource: Resource): Problem[] =>
  flawsOf(kind, resource).map((flaw) => toProblem(flaw));
