import { API_VERSION, type Draft, type Kind, type Resource } from '@muster/contracts';
import * as z from 'zod';
import type { Conversion, Format } from '../format.ts';
import { line } from '../schema/building.ts';
import { metadata } from '../schema/metadata.ts';
import { annotations, labels, name, namespace } from '../schema/names.ts';

export interface NativeFormat<Parsed = unknown> extends Format<Parsed> {
  /** For the kind's contract message, as opposed to its document. */
  readonly messageSchema: z.ZodType;
}

interface Definition<T extends Resource> {
  readonly description: string;
  /** For a kind whose names are narrower than usual. */
  readonly name?: z.ZodString;
  /** It must also take the spec of a contract message, where an absent text is empty. */
  readonly spec: z.ZodType<Draft<T['spec']> & object>;
  /** Parts of a message's status that come from outside the control plane. */
  readonly status?: z.ZodRawShape;
  readonly advise?: (resource: T, warn: Conversion['warn']) => void;
}

const source = z
  .strictObject({
    apiVersion: line(512).optional().describe('Its API version.'),
    kind: line(512).optional().describe('Its kind.'),
    namespace: line(512).optional().describe('Its namespace.'),
    name: z.string().max(4096).optional().describe('Its name, as it was before any normalising.'),
    cluster: line(512).optional().describe('The cluster that it is in.'),
  })
  .optional()
  .describe('The foreign object that the resource was translated from.');

export const messageMetadata = (kind: Kind): z.ZodType =>
  z.object({ name, namespace: kind.namespaced ? namespace : z.string().max(0), labels, annotations });

export function nativeKind<T extends Resource>(kind: Kind<T>, definition: Definition<T>): NativeFormat {
  const schema = z
    .strictObject({
      apiVersion: z.literal(API_VERSION).describe('The version of this format.'),
      kind: z.literal(kind.name).describe('The kind of resource.'),
      metadata: definition.name
        ? metadata
            .extend({ name: definition.name.describe('Its name.') })
            .describe("The resource's name, namespace, labels and annotations.")
        : metadata,
      spec: definition.spec.describe('What is wanted.'),
      status: z.looseObject({ source }).optional().describe('What Muster observes. Only source is read.'),
    })
    .describe(definition.description);

  const format: NativeFormat<z.output<typeof schema>> = {
    kind: kind.name,
    apiVersions: [API_VERSION],
    schema,
    messageSchema: z.object({
      metadata: messageMetadata(kind),
      spec: definition.spec,
      status: z.object({ source, ...definition.status }),
    }),
    convert(document, conversion) {
      const { name, namespace = conversion.namespace, labels, annotations, resourceVersion } = document.metadata;
      const draft: Draft<Resource> = {
        metadata: { name, namespace: kind.namespaced ? namespace : '', labels, annotations },
        spec: document.spec,
        status: { source: document.status?.source },
      };
      const resource = kind.codec.create(draft as Draft<T>);
      definition.advise?.(resource, conversion.warn);
      return { kind, resource, ...(resourceVersion !== undefined && { resourceVersion }) };
    },
  };
  return format;
}
