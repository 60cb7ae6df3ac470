export { KubeApi, KubeError, unlessMissing } from './api.ts';
export * from './conditions.ts';
export { KubeConfig, loadKubeConfig } from './config.ts';
export { Informer, type ObjectChange } from './informer.ts';
export { Informers } from './informers.ts';
export * from './objects.ts';
