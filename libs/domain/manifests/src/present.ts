import { API_VERSION, type Kind, type Resource } from '@muster/contracts';
import { isMap } from '@muster/contracts/core';
import { withoutSecrets } from '@muster/domain/model';
import { isList } from './document.ts';

type Fields = Readonly<Record<string, unknown>>;

interface PresentedResource {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: Fields;
  readonly spec: Fields;
  readonly status: Fields;
}

/** The fields that the contracts hold as text, and that people write as a number where they can. */
export const NUMERIC_FIELDS: ReadonlySet<string> = new Set([
  'port',
  'maxUnhealthy',
  'minHealthy',
  'minAvailable',
  'maxInFlight',
  'maxAttempts',
]);

const isEmpty = (value: unknown): boolean => (isList(value) || isMap(value)) && Object.keys(value).length === 0;

/** The value's lists and objects that are not empty, with no text, number or boolean in its objects. */
function outline(value: object): object {
  if (isList(value)) return value.filter(isMap).map(outline);
  const parts: Record<string, object> = {};
  for (const [key, part] of Object.entries(value)) {
    if ((isMap(part) || isList(part)) && !isEmpty(part)) parts[key] = outline(part);
  }
  return parts;
}

/** A message with fields is never empty, as in `selector: {}`, and one without has no zero: `ownerCondition: {}`. */
const isZero = (value: unknown, zero: unknown): boolean =>
  isEmpty(value) ? zero !== undefined : value === zero && !isMap(value);

function show(value: unknown, blank: unknown, sparse: boolean): unknown {
  if (isList(value)) return value.map((item, index) => show(item, isList(blank) ? blank[index] : undefined, sparse));
  return isMap(value) && isMap(blank) ? showFields(value, blank, sparse) : value;
}

function showFields(message: object, blank: object, sparse: boolean): Fields {
  // A map's entries have no blank form: each is shown as it is.
  if (isEmpty(blank)) return { ...message };
  const shown: Record<string, unknown> = {};
  for (const [key, value] of Object.entries(message) as [string, unknown][]) {
    const zero = (blank as Fields)[key];
    if (value === undefined || (sparse && isZero(value, zero))) continue;
    const isNumber = NUMERIC_FIELDS.has(key) && typeof value === 'string' && /^\d+$/.test(value);
    shown[key] = isNumber ? Number(value) : show(value, zero, sparse);
  }
  return shown;
}

/**
 * The resource as users see it, which `translate` reads back. Only the status shows its empty fields. `withSecrets` is
 * for passing on what the user has just supplied.
 */
export function presentResource(kind: Kind, resource: Resource, { withSecrets = false } = {}): PresentedResource {
  // The codec fills the outline with what each field holds when it is absent. That tells a zero that may be left out
  // from one that was chosen, such as `weight: 0`, for any kind.
  const blank = kind.codec.create(outline(resource));
  const { spec, status } = withSecrets ? resource : withoutSecrets(resource);
  return {
    apiVersion: API_VERSION,
    kind: kind.name,
    metadata: showFields(resource.metadata, blank.metadata, true),
    spec: showFields(spec, blank.spec, true),
    status: showFields(status, blank.status, false),
  };
}
