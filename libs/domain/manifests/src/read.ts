import type * as z from 'zod';
import { shapeOf } from './consul/shape.ts';
import { locate, type Document } from './document.ts';
import { parseFile } from './files/parse.ts';
import { LARGEST_FILE_BYTES, LARGEST_MANIFESTS_BYTES } from './files/text.ts';
import { toProblem, type Path, type Problem } from './problems.ts';
import { conform } from './schema/conform.ts';
import { noTranslation, translateDocument, type Manifest, type Translation } from './translate.ts';

const byLine = (problems: readonly Problem[]): Problem[] =>
  problems.toSorted((a, b) => (a.line ?? Infinity) - (b.line ?? Infinity));

function repeatsIn(manifests: readonly Manifest[]): Problem[] {
  const firsts = new Map<string, Manifest>();
  return manifests.flatMap((manifest) => {
    const { kind, resource, place } = manifest;
    const first = firsts.get(kind.keyOf(resource));
    if (first === undefined) {
      firsts.set(kind.keyOf(resource), manifest);
      return [];
    }
    const cause = `the ${kind.name} ${resource.metadata.name} is already on line ${first.place.line ?? 1}`;
    return { ...place, field: 'metadata.name', message: `${cause}; rename or remove one` };
  });
}

interface Source {
  readonly file: string;
  /** Takes Consul's definitions, which are translated together. Without it they are errors. */
  readonly onConsul?: (definition: Document) => void;
}

function isSetAside(document: Document, { onConsul }: Source): boolean {
  if (!onConsul || !shapeOf(document)) return false;
  onConsul(document);
  return true;
}

/** Reads a YAML or JSON file of manifests, and finds all of its errors. `namespace` is for those that name none. */
export const readManifests = (bytes: Uint8Array, source: Source & { readonly namespace: string }): Translation =>
  readObjects(bytes, source.file, (object) =>
    isSetAside(object, source) ? noTranslation() : translateDocument(object, source.namespace),
  );

export function readObjects(bytes: Uint8Array, file: string, read: (object: Document) => Translation): Translation {
  const parts: Translation[] = [];
  const errors = parseFile(bytes, file, LARGEST_MANIFESTS_BYTES, (object) => {
    const part = read(object);
    parts.push(part);
    return part.errors;
  });
  const manifests = parts.flatMap((part) => part.manifests);
  return {
    manifests,
    warnings: byLine(parts.flatMap((part) => part.warnings)),
    notes: parts.flatMap((part) => part.notes),
    errors: byLine([...errors, ...repeatsIn(manifests)]),
  };
}

/** Places a problem that a schema cannot see, such as a clash with another file. */
export type Blame = (path: Path, message: string) => Problem;

/**
 * Runs a schema over each object of a YAML or JSON file. It should be strict, to catch misspelt fields. `visit` is
 * shown each object that conforms. Returns the errors.
 */
export function readDocuments<T>(
  bytes: Uint8Array,
  source: Source,
  schema: z.ZodType<T>,
  visit: (value: T, blame: Blame) => void,
): Problem[] {
  const errors = parseFile(bytes, source.file, LARGEST_FILE_BYTES, (object) => {
    if (isSetAside(object, source)) return [];
    const result = conform(schema, object);
    if (!result.ok) return locate(object, result.errors);
    visit(result.value, (path, message) => toProblem({ path, message }, object.placeOf(path)));
    return [];
  });
  return byLine(errors);
}
