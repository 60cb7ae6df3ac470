export { causeKey, isUnresolved, serviceKey } from './causes.ts';
export { Dependencies } from './dependencies.ts';
export { Fleet } from './fleet.ts';
export { DependencyGraph, findingsOn, serviceOf } from './graph.ts';
export { reviewIncidents } from './incidents.ts';
export { findOutages, type OutageFacts } from './outages.ts';
export { Silences } from './silences.ts';
export { evaluateUptime } from './uptime.ts';
