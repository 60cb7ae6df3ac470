// The forms that messages' fields take, which every layer needs. Unlike the messages, these load in no time.
export * from './backoff.ts';
export * from './durations.ts';
export * from './equality.ts';
export * from './errors.ts';
export * from './managers.ts';
export * from './names.ts';
export * from './ports.ts';
export * from './values.ts';
