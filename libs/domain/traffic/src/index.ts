export { InstanceCache } from './instance-cache.ts';
export * from './routing.ts';
export { TrafficCount } from './count.ts';
