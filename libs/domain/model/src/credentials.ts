// Finds the credentials in headers, URLs and command lines, by their names and by their looks.

export const HIDDEN = '(hidden)';

/** One credential. `label` tells it from the others of its text, so that it is found again after an edit. */
export type Credential = Readonly<{ label: string; start: number; value: string }>;

const TELLING_NAME =
  /auth(?!ority)|token|key|secret|pass|pwd|cookie|cred|session|sig|jwt|bearer|hmac|access|^(?:code|sas|sid|pin|pw)$/i;
const SCHEME = /^(?:basic|bearer|digest|token) /i;
const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/i;
const [LOWER, UPPER, DIGIT] = [/[a-z]/, /[A-Z]/, /\d/];

function looksRandom(value: string): boolean {
  const hasRun = (run: RegExp, ...sorts: RegExp[]): boolean =>
    value.match(run)?.some((text) => sorts.every((sort) => sort.test(text))) ?? false;
  return UUID.test(value) || hasRun(/[a-z\d]{16,}/gi, /\D/, DIGIT) || hasRun(/[\w+/-]{24,}/g, LOWER, UPPER, DIGIT);
}

export const isCredential = (name: string, value: string): boolean =>
  value !== '' &&
  (value === HIDDEN ||
    (!/^host$/i.test(name) && (TELLING_NAME.test(name) || SCHEME.test(value) || looksRandom(value))));

interface Place {
  readonly name?: string;
  readonly pattern: RegExp;
  /** What follows a flag need not be its value, so there the name must tell. */
  readonly needsName?: boolean;
}

/** Where a value may stand. A NUL parts a command's arguments. The first place to claim a stretch of text keeps it. */
const PLACES: readonly Place[] = [
  { pattern: /(?<![^\s\0])(?:-H|--header)[\0 =]?['"]?(?<name>[\w-]+): *(?<value>[^'"\0\n]+)/dg },
  { name: 'password', pattern: /(?<![^\s\0])(?:-u|--user)[\0 =]['"]?[^:\s\0]*:(?<value>[^\s'"\0]+)/dg },
  { name: 'password', pattern: /:\/\/(?:[^:/\s\0]*:)?(?<value>[^/?\s\0]+)@/dg },
  { pattern: /(?<![\w.%-])(?<name>[\w.%-]+)=['"]?(?<value>[^&#\s'"\0]+)/dg },
  { pattern: /"(?<name>[\w-]+)": *"(?<value>[^"\0]+)"/dg },
  { needsName: true, pattern: /(?<![^\s\0])--?(?<name>[\w-]+)[\0 ]['"]?(?![-/]|\w+:\/\/)(?<value>[^\s'"\0]+)/dg },
  { name: '/', pattern: /[/?](?<value>[^/?&=#\s'"\0]+)(?![^/?&#\s'"\0])/dg },
];

/** In the order in which they stand. */
export function credentialsIn(text: string): Credential[] {
  const found: Credential[] = [];
  const isClaimed = new Uint8Array(text.length);
  const counts = new Map<string, number>();
  for (const place of PLACES) {
    for (const { groups: { name = place.name ?? '', value = '' } = {}, indices } of text.matchAll(place.pattern)) {
      const [start, end] = indices?.groups?.value ?? [0, 0];
      if (place.needsName && !TELLING_NAME.test(name)) continue;
      if (!isCredential(name, value) || isClaimed.subarray(start, end).includes(1)) continue;
      isClaimed.fill(1, start, end);
      const count = counts.get(name) ?? 0;
      counts.set(name, count + 1);
      found.push({ label: `${name} ${count}`, start, value });
    }
  }
  return found.sort((a, b) => a.start - b.start);
}

function replaceCredentials(text: string, replace: (credential: Credential) => string): string {
  return credentialsIn(text).reduceRight(
    (result, each) => result.slice(0, each.start) + replace(each) + result.slice(each.start + each.value.length),
    text,
  );
}

export const hideCredentials = (text: string): string => replaceCredentials(text, () => HIDDEN);

/** Puts back each hidden credential that `stored` has in the same place. */
export function restoreCredentials(text: string, stored: string): string {
  if (text === hideCredentials(stored)) return stored;
  const known = new Map(credentialsIn(stored).map(({ label, value }) => [label, value]));
  return replaceCredentials(text, ({ label, value }) => (value === HIDDEN ? (known.get(label) ?? value) : value));
}
