import { shapes, type FieldShape, type MessageName } from '@muster/contracts/shapes';
import { NUMERIC_FIELDS } from '@muster/domain/manifests';
import * as z from 'zod';

const SCALARS: Readonly<Record<string, z.ZodType>> = {
  string: z.string(),
  bool: z.boolean(),
  double: z.number(),
  int32: z.int32(),
  uint32: z.uint32(),
  uint64: z.int().nonnegative(),
};

type Nested = (name: MessageName) => z.ZodType;

function valueOf({ name, type }: FieldShape, nested: Nested): z.ZodType {
  if (type === 'string' && NUMERIC_FIELDS.has(name)) return z.union([z.int(), z.string()]);
  return SCALARS[type] ?? nested(type as MessageName);
}

function fieldOf(field: FieldShape, nested: Nested): z.ZodType {
  const value = valueOf(field, nested);
  const whole = { single: value, optional: value.optional(), list: z.array(value), map: z.record(z.string(), value) };
  return field.description === undefined ? whole[field.form] : whole[field.form].describe(field.description);
}

const objectOf = (name: MessageName, nested: Nested): z.ZodObject =>
  z.object(Object.fromEntries(shapes[name].fields.map((field) => [field.name, fieldOf(field, nested)])));

const made = new Map<MessageName, z.ZodObject>();

/** A message of the contracts as JSON, with its default values. */
export function message(name: MessageName): z.ZodObject {
  const schema = made.get(name) ?? objectOf(name, message).meta({ id: name, description: shapes[name].description });
  made.set(name, schema);
  return schema;
}

/** A message as the metadata or the spec of a resource, where default values are left out. */
export const sparse = (name: MessageName): z.ZodObject => objectOf(name, sparse).partial();

/** Fields of a message, for an answer that is made from it. All of them, unless some are named. */
export function fieldsOf(name: MessageName, ...only: readonly string[]): z.ZodRawShape {
  const all = Object.entries(message(name).shape as z.ZodRawShape);
  return Object.fromEntries(all.filter(([field]) => only.length === 0 || only.includes(field)));
}
