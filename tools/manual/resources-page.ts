import { allKinds, API_VERSION, kinds } from '@muster/contracts';
import { fields, schemaOf } from '@muster/domain/manifests';
import * as z from 'zod';
import { code, linkTo, page, plain, table } from './markdown.ts';

type Schema = z.core.JSONSchema.JSONSchema;

/** Bounds from here up are those of the number's type, and of no use to a reader. */
const HUGE = 2 ** 31 - 1;

/** JSON Schema has no word for Go's durations. They are the fields that store 90s in another spelling. */
const jsonSchemaOf = (schema: z.ZodType | undefined): Schema =>
  schema?.toJSONSchema({
    io: 'input',
    override({ zodSchema, jsonSchema }) {
      if (z.safeParse(zodSchema, '90s').data === '1m30s') jsonSchema.format = 'duration';
    },
  }) ?? {};

const partOf = (part: unknown): Schema => (typeof part === 'object' ? (part as Schema) : {});

/** Parts that several kinds have, each of which gets a section. */
const SHARED = { Check: jsonSchemaOf(fields.check), Selector: jsonSchemaOf(fields.selector) };

export function resourcesPage(): string {
  const all = allKinds.map((kind) => ({ name: kind.name, schema: jsonSchemaOf(schemaOf(kind)) }));
  const applied = all.filter(({ schema }) => schema.properties);
  const kept = all.filter(({ schema }) => !schema.properties).map(({ name }) => name);
  const metadata = partOf(jsonSchemaOf(schemaOf(kinds.Workload)).properties?.metadata);
  // The others are set by a server, and ignored.
  const written = Object.entries(metadata.properties ?? {}).filter(([, field]) => partOf(field).type !== undefined);
  return page([
    '# Resources',
    `Each has \`apiVersion: ${API_VERSION}\`, a \`kind\`, ${linkTo('Metadata', '`metadata`')}, and the \`spec\` ` +
      'that its table describes. [Manifests](../manifests.md) has examples, and the rules for files and values.',
    applied.map(({ name }) => linkTo(name)).join(' · '),
    `Muster's own records can be read but not applied: ${kept.join(', ')}.`,
    '## Metadata',
    fieldTable({ ...metadata, properties: Object.fromEntries(written) }),
    ...applied.flatMap(({ name, schema }) => [
      `## ${name}`,
      plain(schema.description ?? ''),
      fieldTable(partOf(schema.properties?.spec)),
    ]),
    ...Object.entries(SHARED).flatMap(([name, schema]) => [
      `## ${name}`,
      plain(schema.description ?? ''),
      fieldTable(schema),
    ]),
  ]);
}

const fieldTable = (schema: Schema): string => table(['Field', 'Type', 'Meaning'], rowsOf(schema, ''));

function rowsOf({ properties = {}, required = [] }: Schema, prefix: string): string[][] {
  return Object.entries(properties).flatMap(([name, part]) => {
    const field = partOf(part);
    const fallback = field.default as string | number | undefined;
    const meaning = [
      required.includes(name) && fallback === undefined ? '**Required.**' : '',
      plain(field.description ?? ''),
      fallback === undefined || fallback === '' ? '' : `The default is ${code(String(fallback))}.`,
    ];
    const row = [code(prefix + name), typeOf(field), meaning.filter((text) => text !== '').join(' ')];
    const [inner, step] = field.type === 'array' ? [partOf(field.items), '[].'] : [field, '.'];
    return [row, ...(sharedNameOf(inner) === undefined ? rowsOf(inner, prefix + name + step) : [])];
  });
}

const sharedNameOf = ({ properties }: Schema): string | undefined =>
  Object.entries(SHARED).find(([, shared]) => JSON.stringify(shared.properties) === JSON.stringify(properties))?.[0];

function typeOf(schema: Schema): string {
  const shared = sharedNameOf(schema);
  if (shared !== undefined) return linkTo(shared);
  if (schema.enum) return schema.enum.map((word) => code(String(word))).join(', ');
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(', or ');
  const upTo = (most: number | undefined): string => (most === undefined ? '' : ` (up to ${grouped(most)})`);
  switch (schema.type) {
    case 'array':
      return `list${upTo(schema.maxItems)} of ${typeOf(partOf(schema.items))}`;
    case 'object':
      return schema.properties
        ? 'object'
        : `map${upTo(schema.maxProperties)} of ${typeOf(partOf(schema.additionalProperties))}`;
    case 'string':
      return schema.format ?? `text${upTo(schema.maxLength)}`;
    case 'integer':
    case 'number':
      return `${schema.type}${rangeOf(schema)}`;
    default:
      return [schema.type ?? []].flat().join(' or ').replace('string', 'text');
  }
}

const grouped = (amount: number): string => amount.toLocaleString('en-US');

function rangeOf({ minimum = -HUGE, maximum = HUGE }: Schema): string {
  if (minimum <= -HUGE) return '';
  return maximum >= HUGE ? ` (from ${minimum})` : ` (${minimum} to ${grouped(maximum)})`;
}
