/** Adds up a metric's series in the text of a process's /metrics: all, or those with a label such as `state="dead"`. */
export const sumOfMetric = (text: string, name: string, label = ''): number =>
  [...text.matchAll(new RegExp(`^muster_${name}{.*${label}.*} (.+)$`, 'gm'))].reduce(
    (sum, [, value]) => sum + Number(value),
    0,
  );
