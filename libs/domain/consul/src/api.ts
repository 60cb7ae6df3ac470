// Apart from the index, so that an output which only names nodes loads no filter.
export { checkIdOf, describeCheck, maintenanceCheck, type Check } from './checks.ts';
export { compileFilter } from './filter.ts';
export * from './queries.ts';
export * from './requests.ts';
export { CHECK, SERVICE } from './selectors.ts';
export { describeService, serviceIdOf, type Instance } from './services.ts';
