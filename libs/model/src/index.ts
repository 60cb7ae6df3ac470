export * from './conditions.ts';
export * from './durations.ts';
export * from './equality.ts';
export * from './errors.ts';
export * from './names.ts';
export * from './selectors.ts';
export * from './workloads.ts';
