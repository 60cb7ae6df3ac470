/** The state of each workload of the fleet. */
export type States = ReadonlyMap<string, string>;

/** Where a view departs from the truth. */
export const compare = (name: string, view: States, truth: States): string[] =>
  [...new Set([...truth.keys(), ...view.keys()])]
    .filter((workload) => view.get(workload) !== truth.get(workload))
    .map((workload) => `${name} has ${workload} as ${view.get(workload)}, and it is ${truth.get(workload)}`);
