import { API_VERSION, type Kind, type Resource } from '@muster/contracts';
import { isList, isMap } from './document.ts';

type Fields = Readonly<Record<string, unknown>>;

export interface PresentedResource {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: Fields;
  readonly spec: Fields;
  readonly status: Fields;
}

/** The value's lists and objects, with no text, number or boolean in its objects. */
function outline(value: object): object {
  if (isList(value)) return value.filter(isMap).map(outline);
  const parts: Record<string, object> = {};
  for (const [key, part] of Object.entries(value)) if (isMap(part) || isList(part)) parts[key] = outline(part);
  return parts;
}

/** A message always has keys, so `selector: {}` does not count as empty. */
const isEmpty = (value: unknown): boolean => (isList(value) || isMap(value)) && Object.keys(value).length === 0;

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
    if (value === undefined || (sparse && (isEmpty(value) || (value === zero && !isMap(value))))) continue;
    const isPortNumber = key === 'port' && typeof value === 'string' && /^\d+$/.test(value);
    shown[key] = isPortNumber ? Number(value) : show(value, zero, sparse);
  }
  return shown;
}

/** The resource as users see it, which `translate` reads back. Only the status shows its empty fields. */
export function presentResource(kind: Kind, resource: Resource): PresentedResource {
  // The codec fills the outline with what each field holds when it is absent. That tells a zero that may be left out
  // from one that was chosen, such as `weight: 0`, for any kind.
  const blank = kind.codec.create(outline(resource));
  return {
    apiVersion: API_VERSION,
    kind: kind.name,
    metadata: showFields(resource.metadata, blank.metadata, true),
    spec: showFields(resource.spec, blank.spec, true),
    status: showFields(resource.status, blank.status, false),
  };
}
