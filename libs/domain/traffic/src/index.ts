export { InstanceCache } from './instance-cache.ts';
export * from './routing.ts';
