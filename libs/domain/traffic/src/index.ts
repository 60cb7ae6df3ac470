export { InstanceCache } from './instance-cache.ts';
export * from './routing.ts';
export { TrafficCount, trafficRoleOf, type TrafficRole } from './count.ts';
