import { API_VERSION, type Kind } from '@muster/contracts';
import { isMap, MusterError } from '@muster/contracts/core';
import { formatProblem, schemaOf, translate, type Manifest, type Problem } from '@muster/domain/manifests';
import * as z from 'zod';
import { ValidationError } from '../http/problems.ts';

/** Headers have little room. */
const MOST_WARNINGS = 10;

/** What the path already says may be left out of the body, but not contradicted. */
function complete(given: object, implied: Readonly<Record<string, string>>, prefix: string): [object, Problem[]] {
  const whole: Record<string, unknown> = { ...given };
  const problems: Problem[] = [];
  for (const [key, value] of Object.entries(implied)) {
    if ((whole[key] ?? '') !== '' && whole[key] !== value) {
      const cure = value === '' ? 'leave it out' : `write ${value}, or leave it out`;
      problems.push({ field: prefix + key, message: `does not agree with the path; ${cure}` });
    }
    whole[key] = value;
  }
  return [whole, problems];
}

/** What `readManifest` takes: the kind's manifest, less what the path says. */
export function bodySchemaOf(kind: Kind): z.ZodType | undefined {
  const schema = schemaOf(kind);
  if (!(schema instanceof z.ZodObject)) return undefined;
  const { metadata } = schema.shape as { metadata: z.ZodObject };
  return schema.extend({ metadata: metadata.partial() }).partial({ apiVersion: true, kind: true, metadata: true });
}

/** The resource in the body of a PUT, with any warnings as the values of Warning headers. */
export function readManifest(
  kind: Kind,
  { namespace, name }: { readonly namespace: string; readonly name: string },
  body: unknown,
): Manifest & { readonly warnings: string[] } {
  if (!isMap(body)) throw new MusterError('invalid', `the body is no JSON object; send the ${kind.name} as one`);
  const given = body.metadata ?? {};
  if (!isMap(given)) throw new ValidationError([{ field: 'metadata', message: 'is not a map; write one' }]);
  const [metadata, wrongNames] = complete(given, kind.namespaced ? { name, namespace } : { name }, 'metadata.');
  const [document, wrongKind] = complete({ ...body, metadata }, { apiVersion: API_VERSION, kind: kind.name }, '');
  if (wrongKind.length > 0) throw new ValidationError([...wrongKind, ...wrongNames]);

  const { manifests, errors, warnings } = translate(document, { namespace });
  const [manifest] = manifests;
  if (!manifest || wrongNames.length > 0) throw new ValidationError([...wrongNames, ...errors]);
  return { ...manifest, warnings: warnings.slice(0, MOST_WARNINGS).map(warningHeader) };
}

/** In the form that Kubernetes uses. */
const warningHeader = (problem: Problem): string =>
  `299 - ${JSON.stringify(formatProblem(problem).replace(/[^ -~]/gu, '?'))}`;
