import { API_VERSION, type Kind, type Resource } from '@muster/contracts';
import { bareDocument, locate, type Document } from './document.ts';
import type { Converted } from './format.ts';
import type { Flaw, Place, Problem } from './problems.ts';
import { recognise } from './recognise.ts';
import { conform } from './schema/conform.ts';
import { flawsOf } from './validate.ts';

export interface Manifest extends Converted {
  readonly place: Place;
}

export const isOfKind =
  <T extends Resource>(kind: Kind<T>) =>
  (manifest: Manifest): manifest is Manifest & { resource: T } =>
    manifest.kind.name === kind.name;

export interface Translation {
  /** Those of the documents that have no errors. */
  readonly manifests: Manifest[];
  readonly warnings: Problem[];
  /** Documents that were skipped because they are for another tool. */
  readonly notes: Problem[];
  readonly errors: Problem[];
}

export const noTranslation = (): Translation => ({ manifests: [], warnings: [], notes: [], errors: [] });

export function translateDocument(document: Document, namespace: string): Translation {
  const nothing = noTranslation();
  const refuse = (flaws: readonly Flaw[]): Translation => ({ ...nothing, errors: locate(document, flaws) });

  const recognition = recognise(document);
  if ('errors' in recognition) return refuse(recognition.errors);
  if ('note' in recognition) return { ...nothing, notes: locate(document, [recognition.note]) };

  const { format } = recognition;
  const isNative = format.apiVersions.includes(API_VERSION);
  const parsed = conform(format.schema, document, { tolerant: !isNative });
  if (!parsed.ok) return refuse(parsed.errors);

  const warnings = [...parsed.warnings];
  const refusals: Flaw[] = [];
  const converted = format.convert(parsed.value, {
    namespace,
    warn: (path, message) => warnings.push({ path, message }),
    refuse: (path, message) => refusals.push({ path, message }),
  });
  if (refusals.length > 0) return refuse(refusals);
  // Fields that are each within their limits may add up to more, and the default namespace is not checked yet.
  const flaws = flawsOf(converted.kind, converted.resource, isNative);
  if (flaws.length > 0) return refuse(flaws);

  const manifests = [{ ...converted, place: document.placeOf([]) }];
  return { ...nothing, manifests, warnings: locate(document, warnings) };
}

/** Turns one parsed object, native or foreign, into contract messages. `namespace` is for one that names none. */
export const translate = (document: unknown, { namespace }: { namespace: string }): Translation =>
  translateDocument(bareDocument(document), namespace);
