/** Adds up a metric's series in the text of a process's /metrics. */
export const sumOfMetric = (text: string, name: string): number =>
  [...text.matchAll(new RegExp(`^muster_${name}{.*} (.+)$`, 'gm'))].reduce((sum, [, value]) => sum + Number(value), 0);
