/** By code unit, which unlike a locale's order is the same everywhere. */
export const compare = (a: string, b: string): number => (a < b ? -1 : Number(a > b));
