/** Something that must not grow, as it was sampled at even steps. */
export interface Series {
  readonly name: string;
  /** By how much the last third may exceed the middle one. The first is for filling up. */
  readonly allowedPercent: number;
  readonly samples: number[];
}

const meanOf = (values: readonly number[]): number => values.reduce((sum, value) => sum + value, 0) / values.length;

export function evaluateGrowth({ samples, allowedPercent }: Series): {
  thirds: number[];
  percent: number;
  isFlat: boolean;
} {
  const size = samples.length / 3;
  const thirds = [0, 1, 2].map((third) => meanOf(samples.slice(third * size, (third + 1) * size)));
  const [, middle = NaN, last = NaN] = thirds;
  const percent = 100 * (last / middle - 1);
  return { thirds, percent, isFlat: percent <= allowedPercent };
}
