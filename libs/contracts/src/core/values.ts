/** Labels, annotations and the like. */
export type Texts = Readonly<Record<string, string>>;

export const isMap = (value: unknown): value is Readonly<Record<string, unknown>> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** By code unit, which unlike a locale's order is the same everywhere. */
export const compareText = (a: string, b: string): number => (a < b ? -1 : Number(a > b));

/** Of such as `2.15.0`. A collator could do it, but its tables would stay in memory. */
export function compareVersions(a: string, b: string): number {
  const [left = [], right = []] = [a, b].map((version) => version.split('.').map(Number));
  return left.map((part, index) => part - (right[index] ?? -1)).find(Boolean) ?? left.length - right.length;
}

const LONGEST_QUOTE = 64;

/** A user's text, cut short enough to stand in a message. */
export const quote = (text: string): string =>
  JSON.stringify(text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text);
