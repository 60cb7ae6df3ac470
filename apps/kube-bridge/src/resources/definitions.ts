import { kinds, type Kind } from '@muster/contracts';
import { schemaOf } from '@muster/domain/manifests';
import type * as z from 'zod';
import { secretRef } from './secrets.ts';
import { IMPORTED } from './status.ts';
import { CUSTOM_KINDS, GROUP, VERSION } from './types.ts';

interface Schema {
  readonly type?: string | readonly string[];
  readonly description?: string;
  readonly anyOf?: readonly Schema[];
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly additionalProperties?: Schema | boolean;
  readonly items?: Schema;
  readonly required?: readonly string[];
}

/** Defaults are left to Muster, so that an object stays as Git has it. Patterns are JavaScript's, not Go's. */
const KEPT = /^(type|description|required|enum|format|(min|max)(imum|Length|Items|Properties))$/;
const KEEP_UNKNOWN = { 'x-kubernetes-preserve-unknown-fields': true };

/**
 * Kubernetes would drop a misspelt field or one with no value, and most clients would not say so: `dryrun: true` would
 * repair, and `matchLabels:` select everything. Both are kept, so that the bridge can refuse the object.
 */
function structural(schema: Schema): object {
  const { type, description, anyOf, properties, additionalProperties, items } = schema;
  if (anyOf ?? Array.isArray(type)) return { description, 'x-kubernetes-int-or-string': true };
  const fields = Object.entries(properties ?? {}).map(([name, field]): [string, object] => [
    name,
    { ...structural(field), ...(!schema.required?.includes(name) && { nullable: true }) },
  ]);
  return {
    ...Object.fromEntries(Object.entries(schema).filter(([keyword]) => KEPT.test(keyword))),
    ...(properties && { properties: Object.fromEntries(fields), ...KEEP_UNKNOWN }),
    ...(typeof additionalProperties === 'object' && {
      additionalProperties: { ...structural(additionalProperties), nullable: true },
    }),
    ...(items && { items: structural(items) }),
  };
}

const text = { type: 'string' };
const STATUS = {
  type: 'object',
  description: 'What Muster observes. The condition Imported says whether it took the object, or why not.',
  ...KEEP_UNKNOWN,
  properties: {
    observedGeneration: { type: 'integer' },
    conditions: {
      type: 'array',
      items: {
        type: 'object',
        properties: { type: text, status: text, reason: text, message: text, lastTransitionTime: text },
      },
    },
  },
};

const column = (name: string, jsonPath: string, type = 'string'): object => ({ name, jsonPath, type });
const wide = (name: string, jsonPath: string): object => ({ ...column(name, jsonPath), priority: 1 });
const condition = (type: string, field = 'status'): string => `.status.conditions[?(@.type=="${type}")].${field}`;
const ready = column('Ready', condition('Ready'));
const workloads = column('Workloads', '.status.workloads', 'integer');

/** Short names begin with m, since Istio has taken `wg`. */
const LOOKS: Readonly<Record<string, { readonly shortName: string; readonly columns: readonly object[] }>> = {
  Workload: {
    shortName: 'mwl',
    columns: [
      column('Service', '.spec.service'),
      column('Address', '.spec.address'),
      column('State', '.status.state'),
      wide('Reason', '.status.reason'),
    ],
  },
  WorkloadGroup: {
    shortName: 'mwg',
    columns: [column('Service', '.spec.template.service'), workloads, column('Applied', condition('Applied'))],
  },
  Maintenance: {
    shortName: 'maint',
    columns: [column('Active', condition('Active')), workloads, column('Until', '.spec.until')],
  },
  Mesh: { shortName: 'mmesh', columns: [ready] },
  MeshMember: { shortName: 'mmember', columns: [column('Mesh', '.spec.meshRef.name'), ready] },
  MemberRoll: { shortName: 'mroll', columns: [ready] },
  RemediationPolicy: {
    shortName: 'mrp',
    columns: [
      column('Expected', '.status.expected', 'integer'),
      column('Healthy', '.status.currentHealthy', 'integer'),
      column('Allowed', condition('RemediationAllowed')),
    ],
  },
  ServicePolicy: {
    shortName: 'msp',
    columns: [column('Depends on', '.spec.dependsOn'), column('Cycle', condition('Cycle'))],
  },
  WeightOverride: {
    shortName: 'mweight',
    columns: [column('Weight', '.spec.weight', 'integer'), column('Until', '.spec.until')],
  },
  Silence: { shortName: 'msilence', columns: [column('Active', condition('Active')), column('Until', '.spec.until')] },
  Webhook: { shortName: 'mhook', columns: [column('Signed', '.status.signed', 'boolean'), wide('URL', '.spec.url')] },
};

const jsonSchemaOf = (schema: z.ZodType | undefined): Schema => (schema?.toJSONSchema({ io: 'input' }) ?? {}) as Schema;

function definitionOf(kind: Kind): object {
  const { description, required, properties: { spec = {} } = {} } = jsonSchemaOf(schemaOf(kind));
  const added = kind === kinds.Webhook && { secretRef: jsonSchemaOf(secretRef) };
  const openAPIV3Schema = {
    type: 'object',
    description,
    required: required?.filter((field) => field === 'spec'),
    ...KEEP_UNKNOWN,
    properties: { spec: structural({ ...spec, properties: { ...spec.properties, ...added } }), status: STATUS },
  };
  const looks = LOOKS[kind.name];
  const additionalPrinterColumns = [
    ...(looks?.columns ?? []),
    column(IMPORTED, condition(IMPORTED)),
    wide('Problem', condition(IMPORTED, 'message')),
    column('Age', '.metadata.creationTimestamp', 'date'),
  ];
  const version = { name: VERSION, served: true, storage: true, subresources: { status: {} } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${kind.plural}.${GROUP}` },
    spec: {
      group: GROUP,
      scope: 'Namespaced',
      names: { kind: kind.name, plural: kind.plural, shortNames: looks && [looks.shortName], categories: ['muster'] },
      versions: [{ ...version, additionalPrinterColumns, schema: { openAPIV3Schema } }],
    },
  };
}

/** Muster's kinds as CustomResourceDefinitions, from the schemas that check manifests. */
export const customDefinitions = (): object[] => CUSTOM_KINDS.map(definitionOf);
