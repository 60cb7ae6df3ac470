import { bareDocument, conform, toProblem } from '@muster/domain/manifests';
import type { FastifySchemaCompiler } from 'fastify';
import type * as z from 'zod';
import { ValidationError } from './problems.ts';

type Validated<T = unknown> = Readonly<{ value: T; error?: never } | { value?: never; error: ValidationError }>;

/** The type provider's own compiler neither names the cure nor takes a null for an absent field, as manifests do. */
export const validatorCompiler: FastifySchemaCompiler<z.ZodType> =
  ({ schema, httpPart, method }) =>
  (data: object | null) => {
    if (httpPart === 'querystring') return validateQuery(schema, data ?? {}, method);
    return validate(schema, httpPart === 'body' ? (data ?? {}) : { ...data });
  };

export function validate<T>(schema: z.ZodType<T>, value: unknown): Validated<T> {
  const result = conform(schema, bareDocument(value));
  return result.ok ? result : { error: new ValidationError(result.errors.map((flaw) => toProblem(flaw))) };
}

export function validateQuery(schema: z.ZodType, query: object, method: string): Validated {
  const given = Object.entries(query);
  const message = 'is given more than once; keep one';
  const repeated = given.flatMap(([field, value]) => (Array.isArray(value) ? { field, message } : []));
  if (repeated.length > 0) return { error: new ValidationError(repeated) };
  // Forms send a filter that is not set as an empty one. In a write, ignoring a bare `?dryRun` would do harm.
  const isRead = method === 'GET' || method === 'HEAD';
  return validate(schema, Object.fromEntries(given.filter(([, value]) => !isRead || value !== '')));
}
